import { checkAnswer } from './document.ts'

/** Calls one API process with one key. A string body is sent as it is. Each answer must fit the OpenAPI document. */
export function createClient(url, key) {
  async function request(method, path, body, headers = {}) {
    const response = await fetch(url + path, {
      method,
      headers: {
        authorization: `Bearer ${key}`,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'string' || body === undefined ? body : JSON.stringify(body),
    })
    const text = await response.text()
    const answer = { status: response.status, headers: response.headers, text, body: JSON.parse(text) }
    checkAnswer(method, path, answer)
    return answer
  }
  const get = (path) => request('GET', path)
  const post = (path, body, headers) => request('POST', path, body, headers)
  const execute = (action, input, headers) => post(`/actions/${action}/execute?wait=45`, input, headers)
  return {
    url,
    key,
    request,
    get,
    post,
    execute,
    /** The execution, once it is final. */
    async run(action, input, headers) {
      const { body, text } = await execute(action, input, headers)
      if (!body.execution && !body.execution_id) throw new Error(text)
      return body.execution ?? body
    },
    /** The execution's id, as soon as it is accepted. */
    async submit(action, input, headers, query = '') {
      const { status, body, text } = await post(`/actions/${action}/execute${query}`, input, headers)
      if (status !== 202) throw new Error(text)
      return body.execution_id
    },
    outcome: async (id) => (await get(`/executions/${id}?wait=45`)).body,
  }
}
