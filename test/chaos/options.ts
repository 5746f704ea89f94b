import { InvalidArgumentError } from 'commander'

export const wholeNumber = (least, most) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`)
}
