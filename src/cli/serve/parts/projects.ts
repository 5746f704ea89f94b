import { keyOperations } from '../../../identity/key-operations.ts'
import { agentOperations } from '../../../projects/agents.ts'
import { memberOperations } from '../../../projects/members.ts'
import { projectOperations } from '../../../projects/projects.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export function projectsApi({ database }: Service): Part {
  return {
    operations: [agentOperations, keyOperations, projectOperations, memberOperations].flatMap((declare) =>
      declare(database),
    ),
  }
}
