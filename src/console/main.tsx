import '@mantine/core/styles.css'
import '@mantine/notifications/styles.css'
import './shell/global.css'
import { MantineProvider } from '@mantine/core'
import { Notifications } from '@mantine/notifications'
import { QueryClientProvider } from '@tanstack/react-query'
import { createRoot } from 'react-dom/client'
import { BrowserRouter } from 'react-router'
import { App } from './shell/app.tsx'
import { queryClient } from './shell/query-client.ts'
import { redeemLink, reloadOnLink } from './shell/sign-in-link.ts'
import { readableColors, theme } from './shell/theme.ts'

const nonce = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? ''
// Where the scroll lock of Mantine's dialogs looks for it.
Object.assign(window, { __webpack_nonce__: nonce })

reloadOnLink()
const linkFault = await redeemLink()

createRoot(document.getElementById('root') as HTMLElement).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={readableColors}
    defaultColorScheme="auto"
    getStyleNonce={() => nonce}
  >
    <Notifications />
    <QueryClientProvider client={queryClient}>
      <BrowserRouter basename="/console">
        <App linkFault={linkFault} />
      </BrowserRouter>
    </QueryClientProvider>
  </MantineProvider>,
)
