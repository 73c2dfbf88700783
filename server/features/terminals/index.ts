import type { Core, Feature } from '@/server/feature';
import { terminalRoutes } from './routes';
import { TerminalEdits } from './terminal-edits';
import { Terminals } from './terminals';

export { terminals } from './tables';

/** People's shells in a session's sandbox. */
export function terminalsFeature(core: Core): Feature {
  const terminalEdits = new TerminalEdits();
  const terminals = new Terminals({ ...core, terminalEdits });
  return {
    extensions: [terminalEdits],
    routes: terminalRoutes({ ...core, terminals }),
    resume: () => terminals.resume(),
  };
}
