import type { ReactNode } from 'react'
import { Route, Routes } from 'react-router'
import { TracePage } from './trace.tsx'

export default function TracesRoutes(): ReactNode {
  return (
    <Routes>
      <Route path=":id" element={<TracePage />} />
    </Routes>
  )
}
