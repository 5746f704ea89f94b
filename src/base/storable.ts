/** Replaces what PostgreSQL cannot hold: NUL and lone surrogates. */
export const storable = (text: string): string => text.replace(/\0|\p{Surrogate}/gu, '\uFFFD')
