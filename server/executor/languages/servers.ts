// What differs between language servers: how each is started, and how it is asked for a file's problems.
import { existsSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import { z } from 'zod';
import type { Language, Problem } from '@/lib/protocol/diagnostics';

export interface ServerKind {
  name: string;
  command: string[];
  initializationOptions?: object;
  /** By section, as `workspace/configuration` asks for them. */
  settings?: Record<string, object>;
  /** Resolves only once the file has been analysed. Pushed diagnostics would not say when that is. */
  problemsOf(connection: MessageConnection, uri: string): Promise<Problem[]>;
}

const code = z.union([z.string(), z.number()]).transform(String).optional();
const position = z.object({ line: z.number(), character: z.number() });
const report = z.object({
  items: z.array(
    z.object({
      range: z.object({ start: position, end: position }),
      severity: z.number().default(1),
      message: z.string(),
      code,
    }),
  ),
});
const SEVERITIES: Record<number, Problem['severity']> = { 1: 'error', 2: 'warning' };

async function pullProblems(connection: MessageConnection, uri: string): Promise<Problem[]> {
  const { items } = report.parse(
    await connection.sendRequest('textDocument/diagnostic', { textDocument: { uri } }),
  );
  return items.flatMap(({ range: { start, end }, severity: level, ...rest }) => {
    const severity = SEVERITIES[level];
    const from = { line: start.line + 1, column: start.character + 1 };
    return severity
      ? { severity, ...from, endLine: end.line + 1, endColumn: end.character + 1, ...rest }
      : [];
  });
}

const location = z.object({ line: z.number(), offset: z.number() });
const tsserverReport = z.object({
  body: z.array(z.object({ start: location, end: location, category: z.string(), text: z.string(), code })),
});

/** typescript-language-server only pushes diagnostics, but it passes requests on to tsserver. */
async function askTsserver(connection: MessageConnection, uri: string): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const request of ['syntacticDiagnosticsSync', 'semanticDiagnosticsSync']) {
    const command = { command: 'typescript.tsserverRequest', arguments: [request, { file: uri }] };
    const { body } = tsserverReport.parse(await connection.sendRequest('workspace/executeCommand', command));
    for (const { start, end, category: severity, text: message, ...rest } of body) {
      if (severity !== 'error' && severity !== 'warning') continue;
      const span = { line: start.line, column: start.offset, endLine: end.line, endColumn: end.offset };
      problems.push({ severity, ...span, message, ...rest });
    }
  }
  return problems;
}

/** The server for a file. It follows the nearest installed TypeScript or virtual environment, as the project's own checks do. */
export function serverFor(language: Language, path: string, root: string): ServerKind {
  if (language === 'python') {
    const pythonPath = nearest(['.venv/bin/python', 'venv/bin/python'], dirname(path), root);
    return {
      name: 'Pyright',
      command: ['pyright-langserver', '--stdio'],
      settings: { python: { pythonPath, analysis: { autoSearchPaths: true } } },
      problemsOf: pullProblems,
    };
  }
  // TypeScript 7 has no tsserver, and reads the settings of earlier versions differently.
  const tsserver = nearest(['node_modules/typescript/lib/tsserver.js'], dirname(path), root);
  if (!tsserver) {
    return {
      name: 'TypeScript',
      command: ['tsc', '--lsp', '--stdio'],
      // It would run npm to fetch types, where there is no network.
      settings: { 'js/ts': { tsserver: { automaticTypeAcquisition: { enabled: false } } } },
      problemsOf: pullProblems,
    };
  }
  return {
    name: "The project's TypeScript",
    command: ['typescript-language-server', '--stdio'],
    initializationOptions: {
      disableAutomaticTypingAcquisition: true,
      tsserver: { path: tsserver, useSyntaxServer: 'never' },
    },
    problemsOf: askTsserver,
  };
}

function nearest(names: string[], folder: string, root: string): string | undefined {
  const found = names.map((name) => join(folder, name)).find(existsSync);
  return found ?? (folder.length > root.length ? nearest(names, dirname(folder), root) : undefined);
}

/** The protocol's name for a file's language. */
export function languageIdOf(path: string): string {
  const extension = extname(path);
  if (extension.startsWith('.py')) return 'python';
  return (extension.includes('t') ? 'typescript' : 'javascript') + (extension.endsWith('x') ? 'react' : '');
}
