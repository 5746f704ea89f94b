import { z } from 'zod'

/**
 * The string formats that Zod checks with code and not by a pattern, under their JSON Schema names.
 * Input is checked by that same code. SQL has no equal, so an output cannot use them.
 */
export const codeFormats: Record<string, z.ZodType> = {
  uri: z.url(),
  ipv6: z.ipv6(),
  cidrv6: z.cidrv6(),
  base64: z.base64(),
  base64url: z.base64url(),
  iban: z.iban(),
  credit_card: z.creditCard(),
}
