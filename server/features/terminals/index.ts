import { TerminalEdits } from '@/server/extensions/terminals/terminal-edits';
import { Terminals } from '@/server/extensions/terminals/terminals';
import type { Core, Feature } from '@/server/feature';
import { terminalRoutes } from '@/server/http/routes/terminals';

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
