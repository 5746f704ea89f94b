import type { ReactNode } from 'react'
import { Route, Routes } from 'react-router'
import { TaskList } from './list.tsx'
import { TaskPage } from './task.tsx'

export default function TasksRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<TaskList />} />
      <Route path=":id" element={<TaskPage />} />
    </Routes>
  )
}
