import { NativeSelect, type NativeSelectProps } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { unwrap } from '../../client/index.ts'
import type { Schemas } from './schemas.ts'
import { useSession } from './session.ts'
import { Id } from './values.tsx'

function useProjects(): Schemas['Project'][] {
  const { http } = useSession()
  const { data = [] } = useQuery({
    queryKey: ['project names'],
    queryFn: async () => unwrap(await http.GET('/projects', { params: { query: { limit: 200 } } })).items,
    staleTime: 60_000,
  })
  return data
}

export function ProjectName({ id }: { id: string }): ReactNode {
  return useProjects().find(({ project_id }) => project_id === id)?.name ?? <Id id={id} />
}

/** `none` labels the choice of no project, whose value is empty. */
export function ProjectSelect({ none, ...props }: NativeSelectProps & { none: string }): ReactNode {
  const choices = useProjects().map(({ project_id, name }) => ({ value: project_id, label: name }))
  return <NativeSelect label="Project" maw="100%" {...props} data={[{ value: '', label: none }, ...choices]} />
}
