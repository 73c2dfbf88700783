import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Extension } from '@/server/session/extension';
import { diagnosticsTool } from './diagnostics-tool';
import { executeCode } from './execute-code';
import { LanguageServers } from './language-servers';

/** ExecuteCode and Diagnostics, each offered only where sandboxes have its programs. */
export function codeTools(sandboxes: Sandboxes): Extension {
  return {
    name: 'code-tools',
    stage: 'tools',
    tools: [executeCode, 'Diagnostics'],
    contribute({ session }) {
      const servers = new LanguageServers(sandboxes, session);
      const diagnostics = diagnosticsTool(servers);
      return {
        tools: () => [
          ...(sandboxes.programs.includes('jupyter') ? [executeCode] : []),
          ...(servers.languages.length > 0 ? [diagnostics] : []),
        ],
      };
    },
  };
}
