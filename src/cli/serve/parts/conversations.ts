import { messageOperations } from '../../../conversations/messages.ts'
import { conversationOperations } from '../../../conversations/operations.ts'
import { snapshotOperations } from '../../../conversations/snapshots.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export function conversationsApi({ config, database }: Service): Part {
  return {
    operations: [
      ...conversationOperations(database, config.ACTA_CONVERSATIONS_PER_HOUR),
      ...messageOperations(database),
      ...snapshotOperations(database),
    ],
  }
}
