import { Component, type ReactNode } from 'react'
import { Failure } from '../ui/query-states.tsx'

/** Also catches a view whose file is gone since an upgrade, which a reload mends. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {}

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error }
  }

  override render(): ReactNode {
    const { error } = this.state
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children
  }
}
