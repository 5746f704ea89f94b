import { UserError } from './user-error.ts'

export function checkDestinationName(name: unknown, prefix = ''): asserts name is string {
  if (typeof name !== 'string' || !/^[A-Za-z0-9][\w.-]{0,63}$/.test(name)) {
    throw new UserError(
      `${prefix}A destination's name is plain text: up to 64 letters, digits and _ . -, starting with a letter or digit.`,
    )
  }
}
