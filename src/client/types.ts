import type { components } from './api.ts'

type Schemas = components['schemas']

export type Action = Schemas['Action']
export type Execution = Schemas['Execution']
export type Problem = Schemas['Problem']
export type Validation = Schemas['Validation']
export type Preview = Schemas['Preview']

type Json<Body> = { content: { 'application/json': Body } }
type NameIn<Path> = Path extends `/actions/${infer Name}/execute` ? Exclude<Name, '{name}'> : never
type Execute<Paths, Name extends string> = Paths[`/actions/${Name}/execute` & keyof Paths]
type IfTyped<Paths, Typed, Otherwise> = [NameIn<keyof Paths>] extends [never] ? Otherwise : Typed

/** The actions in generated `paths`, or any string if there are none. */
export type ActionName<Paths> = IfTyped<Paths, NameIn<keyof Paths>, string> & string

export type InputOf<Paths, Name extends string> = IfTyped<
  Paths,
  Execute<Paths, Name> extends { post: { requestBody: Json<infer Input> } } ? Input : never,
  unknown
>

export type OutputOf<Paths, Name extends string> = IfTyped<
  Paths,
  Execute<Paths, Name> extends { post: { responses: { 200: Json<{ output: infer Output }> } } } ? Output : unknown,
  unknown
>

/** `output` has its type once `status` is known to be `success`. */
export type Outcome<Output = unknown> = Omit<Execution, 'status' | 'output'> &
  ({ status: 'success'; output: Output } | { status: Exclude<Execution['status'], 'success'>; output: unknown })
