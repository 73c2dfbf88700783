import { posix } from 'node:path';
import { z } from 'zod';
import type { CheckedFile } from '@/lib/executor/diagnostics';
import { resolvePaths } from '@/lib/executor/files';
import { isHidden } from '@/lib/executor/hidden';
import { OperationFailure } from '@/lib/executor/operation';
import type { DiagnosticsDetails, Language, Problem } from '@/lib/protocol/diagnostics';
import { worktreeAround } from '@/lib/text/worktrees';
import { Refusal } from '@/server/platform/refusal';
import { lenientObject } from '@/server/tools/lenient';
import { isInside } from '@/server/tools/locate';
import { defineTool, type Tool, type ToolContext, ToolFailure, type ToolResult } from '@/server/tools/tool';
import { plural, shortPath, withNotes } from '@/server/tools/wording';
import type { LanguageServers } from './language-servers';

const MAX_FILES = 50;
const MAX_IMPORTERS = 100;
const MAX_LISTED = 100;
const NAMES: Record<Language, string> = { typescript: 'TypeScript, JavaScript', python: 'Python' };

export function diagnosticsTool(servers: LanguageServers): Tool<{ file_path?: string }> {
  const languages = (): string => servers.languages.map((language) => NAMES[language]).join(', ');
  return defineTool({
    name: 'Diagnostics',
    get description() {
      return (
        `Reports type errors and warnings from a language server (${languages()}) for a file as it is on ` +
        'disk now. Without file_path it checks every file that changed in this session. ' +
        'Files that import those are checked too.'
      );
    },
    input: lenientObject({ file_path: z.string().min(1).optional() }),
    readOnly: true,
    // Before the packages are installed, every import would be reported as missing.
    needsSetup: true,
    touches: ({ file_path }) => ({ reads: file_path ?? null }),
    async run({ file_path }, context) {
      // The workspace's git and searches do not see into a teammate's worktree.
      const tree = worktreeAround(file_path === undefined ? context.cwd : context.path) ?? context.root;
      if (file_path === undefined) {
        const { paths, deleted } = await changedSources(servers, { ...context, root: tree });
        const left = paths.length - MAX_FILES;
        const notes = left > 0 ? [`${plural(left, 'more changed file')} went unchecked.`] : [];
        if (paths.length + deleted.length === 0)
          notes.push(`No file has changed in this session in: ${languages()}.`);
        return check(servers, { paths: paths.slice(0, MAX_FILES), deleted, tree }, notes, context);
      }
      if (!isInside(context.root, context.path))
        throw new ToolFailure(`Only files in ${context.root} are checked.`);
      if (servers.languageOf(context.path))
        return check(servers, { paths: [context.path], deleted: [], tree }, [], context);
      throw new ToolFailure(
        `${file_path} is not a file that a language server here checks (${languages()}). Run the project's own compiler or linter with Bash.`,
      );
    },
  });
}

interface Sources {
  paths: string[];
  /** Only the files that import these can be checked. */
  deleted: string[];
}

/** Those that a server checks and the agent may read, with links followed. */
async function changedSources(
  servers: LanguageServers,
  { root, sandbox, hidden, signal }: ToolContext,
): Promise<Sources> {
  const { present, deleted } = await servers.changedFiles(root, signal).catch((error: unknown) => {
    throw error instanceof Refusal ? new ToolFailure(`${error.message} Name a file instead.`) : error;
  });
  const wanted = (path: string): boolean =>
    isInside(root, path) && servers.languageOf(path) !== undefined && !isHidden(path, hidden);
  const written = (names: string[]): string[] => names.map((path) => posix.join(root, path)).filter(wanted);
  const { paths } = await sandbox.call(resolvePaths, { paths: written(present) }, { signal });
  return { paths: [...new Set(paths.filter(wanted))], deleted: written(deleted) };
}

/** One language's failure does not cost the other's findings, nor the importers' those of the files themselves. */
async function check(
  servers: LanguageServers,
  { paths, deleted, tree }: Sources & { tree: string },
  notes: string[],
  { root, cwd, hidden, signal }: ToolContext,
): Promise<ToolResult> {
  const checked: CheckedFile[] = [];
  const failures: string[] = [];
  for (const language of servers.languages) {
    const isOfLanguage = (path: string): boolean => servers.languageOf(path) === language;
    const own = paths.filter(isOfLanguage);
    const imported = [...own, ...deleted.filter(isOfLanguage)];
    if (imported.length === 0) continue;
    const checkThese = async (some: string[]): Promise<void> => {
      if (some.length === 0) return;
      const { files, unreadable } = await servers.check({ root, language, paths: some }, signal);
      checked.push(...files);
      failures.push(...unreadable);
    };
    let unchecked = plural(own.length, 'file');
    try {
      await checkThese(own);
      unchecked = `Importing files (${NAMES[language]})`;
      const found = await servers.importersOf({ root: tree, language, paths: imported }, signal);
      const importers = found.filter((path) => !isHidden(path, hidden));
      await checkThese(importers.slice(0, MAX_IMPORTERS));
      const left = importers.length - MAX_IMPORTERS;
      if (left > 0) failures.push(`${plural(left, 'more importing file')} went unchecked.`);
    } catch (error) {
      if (!(error instanceof OperationFailure)) throw error;
      failures.push(`${unchecked} went unchecked. ${error.message}`);
    }
  }
  if (checked.length === 0 && failures.length > 0) throw new ToolFailure(failures.join('\n'));
  const details = detailsOf(checked, [...failures, ...notes]);
  return { content: wordsOf(details, cwd), details };
}

function detailsOf(checked: CheckedFile[], notes: string[]): DiagnosticsDetails {
  const total = checked.reduce((sum, file) => sum + file.total, 0);
  const flawed = checked.filter(({ problems }) => problems.length > 0);
  // Each file gets its share, so that one broken file does not hide the others.
  const share = Math.max(Math.floor(MAX_LISTED / flawed.length), 1);
  const cut = total > MAX_LISTED;
  const files = flawed.slice(0, MAX_LISTED).map(({ path, problems }) => ({
    path,
    problems: cut ? problems.slice(0, share) : problems,
  }));
  const unlisted = total - files.reduce((sum, { problems }) => sum + problems.length, 0);
  const more = unlisted > 0 ? [`Not listed: ${plural(unlisted, 'more problem')}.`] : [];
  return { kind: 'diagnostics', checked: checked.length, total, files, notes: [...more, ...notes] };
}

function wordsOf({ checked, total, files, notes }: DiagnosticsDetails, cwd: string): string {
  const lineOf = (path: string, { line, column, severity, message, code }: Problem): string =>
    `${shortPath(path, cwd)}:${line}:${column}: ${severity}${code ? ` ${code}` : ''}: ${message}`;
  const lines = files.flatMap(({ path, problems }) => problems.map((problem) => lineOf(path, problem)));
  const verdict = `Checked ${plural(checked, 'file')}: ${total === 0 ? 'no problems' : plural(total, 'problem')}.`;
  return withNotes([verdict, ...lines].join('\n'), ...notes);
}
