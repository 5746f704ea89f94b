import type { ReactNode } from 'react'
import { Route, Routes } from 'react-router'
import { MemoryList } from './list.tsx'
import { MemoryPage } from './memory.tsx'

export default function MemoryRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<MemoryList />} />
      <Route path=":id" element={<MemoryPage />} />
    </Routes>
  )
}
