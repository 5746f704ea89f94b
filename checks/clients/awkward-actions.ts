// Names that generators would merge, and schemas that refer to themselves.
import { defineAction, z } from 'acta-server'

const tree = z.object({
  label: z.string(),
  get children() {
    return z.array(tree)
  },
})

export default [
  defineAction({ name: 'a-b', description: 'Take a tree.', input: tree, effect: () => {} }),
  defineAction({
    name: 'a_b',
    description: 'Give a tree back.',
    input: z.object({ tree }),
    output: z.object({ tree }),
    effect: ({ input }) => ({ tree: input.tree }),
  }),
]
