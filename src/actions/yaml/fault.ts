import { UserError } from '../../base/user-error.ts'

/** The keys and positions that lead to a value in a document. */
export type Path = readonly (string | number)[]

/** A mistake at a known place in an action. */
export class Fault extends UserError {
  readonly path: Path

  constructor(path: Path, message: string) {
    super(path.length > 0 ? `${path.join('.')}: ${message}` : message)
    this.path = path
  }
}
