import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import { CHROMIUM_PATHS } from '@/lib/executor/browser';
import type { Core, Feature } from '@/server/feature';
import type { Session } from '@/server/session/session';
import { AgentBrowser, type FindChromium } from './agent-browser';
import { browserTool } from './browser-tool';

/** A browser for each agent, offered only where sandboxes have Chromium or can be given it. */
export function browserFeature({ sandboxes }: Core): Feature {
  // Known before bubblewrap's first sandbox, so that the tool does not turn up in the middle of a first turn.
  const isOnServer = CHROMIUM_PATHS.some((path) => existsSync(path));
  const isOffered = (): boolean =>
    sandboxes.status.name === 'bubblewrap' ? isOnServer : sandboxes.programs.includes('chromium');

  const closing = new AbortController();
  const inTurn = pLimit(1);
  // Stop does not end an installation, which others may wait for.
  const findChromium: FindChromium = (report) => {
    if (inTurn.activeCount > 0) report('Waiting for Chromium');
    return inTurn(async () => sandboxes.prepareBrowser?.({ report, signal: closing.signal }));
  };
  const browsers = new WeakMap<Session, Set<AgentBrowser>>();

  return {
    extensions: [
      {
        name: 'browser',
        stage: 'tools',
        tools: ['Browser'],
        attach: (session) => () =>
          browsers.get(session)?.forEach((each) => each.close('The session was closed.')),
        contribute({ session }) {
          const browser = new AgentBrowser(findChromium);
          const tool = browserTool(browser);
          browsers.set(session, (browsers.get(session) ?? new Set()).add(browser));
          return {
            tools: () => (isOffered() ? [tool] : []),
            dismiss: () => browser.close('The browser was closed when your work ended.'),
          };
        },
      },
    ],
    async stop() {
      closing.abort();
      await inTurn(() => {});
    },
  };
}
