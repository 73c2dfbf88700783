import { z } from 'zod';
import { type FileDiagnostics, fileDiagnostics } from '@/lib/protocol/diagnostics';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Core, Feature } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { targetPath } from '@/server/http/workspace-path';
import { Refusal } from '@/server/platform/refusal';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Extension } from '@/server/session/extension';
import { diagnosticsTool } from './diagnostics-tool';
import { executeCode } from './execute-code';
import { LanguageServers } from './language-servers';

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

function diagnosticsRoutes({ sessions, sandboxes }: Pick<Core, 'sessions' | 'sandboxes'>): Route[] {
  return [
    defineRoute('get', '/sessions/{id}/diagnostics', {
      summary: "A language server's errors and warnings for a file as it is on disk",
      description:
        'For TypeScript, JavaScript and Python, up to 2 MB. A file of another language has a `hash` of ' +
        'null.',
      access: 'session:view',
      query: z.object({ path: z.string().min(1).describe('Relative to the workspace') }),
      response: fileDiagnostics,
      async handle({ session: { id }, query, request }): Promise<FileDiagnostics> {
        const session = sessions.get(id);
        const servers = new LanguageServers(sandboxes, session);
        const path = await targetPath(session.workspace, query.path);
        const language = servers.languageOf(path);
        if (!language) return { hash: null, problems: [], total: 0 };
        const input = { root: WORKSPACE, language, paths: [path] };
        const { files, unreadable } = await servers.check(input, request.signal);
        const [file] = files;
        if (!file) throw new Refusal(400, 'unreadable', unreadable.join(' '));
        return { hash: file.hash, problems: file.problems, total: file.total };
      },
    }),
  ];
}
