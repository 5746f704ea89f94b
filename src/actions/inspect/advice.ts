/** The right form for each wrong use of a placeholder. `$` stands for the placeholder as the author wrote it. */
export const advice = {
  branch: 'JavaScript cannot branch on it. Use step.if(sql`…$…`, () => …, () => …), or case when … end in SQL.',
  fallback: 'JavaScript never finds it missing. Use sql`coalesce($, …)`, or .default() in the schema.',
  or: 'JavaScript always finds it true. Use sql`coalesce($, …)` for a fallback, or step.if(sql`$ or …`, …) to branch.',
  compare: 'JavaScript cannot compare it. Compare in SQL, as in sql`$ = …`, within a precondition, step.if or case.',
  add: 'JavaScript cannot add to it. Use SQL: sql`$ + …` for numbers, sql`$ || …` for text.',
  compute: 'JavaScript cannot compute with it. Do that in SQL: sql`… $ …`.',
  text: "it cannot go into a plain string. Use the sql tag, and join text with ||: sql`'…' || $`.",
  loop: 'JavaScript cannot loop over it. Work on the list in SQL, with unnest($) or jsonb_to_recordset($).',
  lookUp: 'JavaScript cannot look it up. Use SQL: sql`case $ when … end`, or sql`$ in (…)`.',
  name: 'it cannot become a name or raw SQL. Write $ for its value, or choose between statements with step.if.',
  quoted: "inside SQL quotes it would be mere text. Remove the quotes, and join text with ||: '%' || $ || '%'.",
  commented: 'inside a SQL comment it does nothing. Remove it from the comment.',
} as const

export type Misuse = keyof typeof advice

export const useStep =
  'Hand a statement to a step: step.run(…). A method such as .where() gives a new builder, so keep its result.'
export const useClock = "Use the database's clock: sql`now()`."
export const useRandomId = 'Let the database make it: sql`gen_random_uuid()`.'
export const useRandom = 'Let the database draw it: sql`random()`, or sql`gen_random_uuid()` for an id.'
