import { Center } from '@mantine/core'
import { useQuery } from '@tanstack/react-query'
import { lazy, type ReactNode, Suspense, useEffect } from 'react'
import { Route, Routes, useLocation } from 'react-router'
import { LiveProvider } from '../ui/live.tsx'
import { Page } from '../ui/page.tsx'
import { Empty, Loaded, Loading } from '../ui/query-states.tsx'
import { openSession, SessionContext } from '../ui/session.ts'
import { ErrorBoundary } from './error-boundary.tsx'
import { useSavedKey } from './key-store.ts'
import { Layout } from './layout.tsx'
import { mayOpen } from './may-open.ts'
import { queryClient } from './query-client.ts'
import { SignIn } from './sign-in.tsx'

const areas = {
  '/': lazy(() => import('../overview/routes.tsx')),
  '/actions/*': lazy(() => import('../actions/routes.tsx')),
  '/executions/*': lazy(() => import('../executions/routes.tsx')),
  '/approvals/*': lazy(() => import('../approvals/routes.tsx')),
  '/states/*': lazy(() => import('../states/routes.tsx')),
  '/tasks/*': lazy(() => import('../tasks/routes.tsx')),
  '/traces/*': lazy(() => import('../traces/routes.tsx')),
  '/memory/*': lazy(() => import('../memory/routes.tsx')),
  '/settings/*': lazy(() => import('../settings/routes.tsx')),
}

export function App({ linkFault }: { linkFault: string | undefined }): ReactNode {
  const key = useSavedKey()
  return key ? <SignedIn key={key} apiKey={key} /> : <SignIn linkFault={linkFault} />
}

function SignedIn({ apiKey }: { apiKey: string }): ReactNode {
  const session = useQuery({ queryKey: ['session', apiKey], queryFn: () => openSession(apiKey), staleTime: Infinity })
  // The next key must see nothing that this one read.
  useEffect(() => () => queryClient.clear(), [])
  const { pathname } = useLocation()
  if (!session.data) {
    return (
      <Center component="main" mih="100dvh" p="md">
        <Loaded query={session}>{() => null}</Loaded>
      </Center>
    )
  }
  return (
    <SessionContext value={session.data}>
      <LiveProvider>
        <Layout>
          <ErrorBoundary key={pathname.split('/')[1]}>
            <Suspense fallback={<Loading />}>
              <Routes>
                {Object.entries(areas).map(([path, Area]) => (
                  <Route key={path} path={path} element={mayOpen(session.data, path) ? <Area /> : <NotAllowed />} />
                ))}
                <Route path="*" element={<NotFound />} />
              </Routes>
            </Suspense>
          </ErrorBoundary>
        </Layout>
      </LiveProvider>
    </SessionContext>
  )
}

function NotAllowed(): ReactNode {
  return (
    <Page title="Not allowed">
      <Empty title="This needs the execute or read scope">Sign in with another key to see it.</Empty>
    </Page>
  )
}

function NotFound(): ReactNode {
  return (
    <Page title="Not found">
      <Empty title="There is no such page">Choose one from the menu.</Empty>
    </Page>
  )
}
