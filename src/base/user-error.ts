/** A fault that the operator or author can fix. The command line prints its message alone, with no stack. */
export class UserError extends Error {
  override readonly name: string = 'UserError'
}
