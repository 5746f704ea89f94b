import type { ReactNode } from 'react'
import { Route, Routes } from 'react-router'
import { ExecutionPage } from './execution-page.tsx'
import { ExecutionList } from './list.tsx'

export default function ExecutionsRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<ExecutionList />} />
      <Route path=":id" element={<ExecutionPage />} />
    </Routes>
  )
}
