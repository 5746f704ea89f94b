export const visibilities = ['private', 'project', 'team'] as const
export const memoryKinds = ['episodic', 'semantic', 'procedural'] as const
export const recordTypes = ['finding', 'decision', 'context', 'artifact', 'policy'] as const
