import type { Core, Feature } from '@/server/feature';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Extension } from '@/server/session/extension';
import { diagnosticsTool } from './diagnostics-tool';
import { executeCode } from './execute-code';
import { LanguageServers } from './language-servers';
import { diagnosticsRoutes } from './routes';

/** A Python kernel and language servers, for agents and for the editor. */
export function codeToolsFeature(core: Core): Feature {
  return { extensions: [codeTools(core.sandboxes)], routes: diagnosticsRoutes(core) };
}

/** ExecuteCode and Diagnostics, each offered only where sandboxes have its programs. */
function codeTools(sandboxes: Sandboxes): Extension {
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
