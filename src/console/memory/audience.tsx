import type { ReactNode } from 'react'
import { ProjectName } from '../ui/projects.tsx'
import type { Schemas } from '../ui/schemas.ts'

export function Audience({
  visibility,
  agent_id,
  project_id,
}: Pick<Schemas['Memory'], 'visibility' | 'agent_id' | 'project_id'>): ReactNode {
  if (visibility === 'private') return `Only ${agent_id}`
  return visibility === 'project' && project_id ? (
    <>
      Members of <ProjectName id={project_id} />
    </>
  ) : (
    'Every agent'
  )
}
