import { type CheckedFile, checkFiles, findImporters } from '@/lib/executor/diagnostics';
import { type Language, language as languageNames, languageOfFile } from '@/lib/protocol/diagnostics';
import { orAbort } from '@/server/platform/abort';
import { changedFiles } from '@/server/projects/changed-files';
import type { Sandbox } from '@/server/sandbox/sandbox';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Session } from '@/server/session/session';

const TIMEOUT_MS = 90_000;

interface Files {
  root: string;
  language: Language;
  paths: string[];
}

/**
 * A session's language servers. They run the repository's plugins and interpreters, unasked and also for people who
 * may only view, so they are kept in the read-only scope whatever the mode.
 */
export class LanguageServers {
  constructor(
    private readonly sandboxes: Sandboxes,
    private readonly session: Session,
  ) {}

  get languages(): Language[] {
    return languageNames.options.filter((name) => this.sandboxes.programs.includes(`${name}-server`));
  }

  /** The language of a file, if a server here checks it. */
  languageOf(path: string): Language | undefined {
    return this.languages.find((name) => name === languageOfFile(path));
  }

  async check(input: Files, signal: AbortSignal): Promise<{ files: CheckedFile[]; unreadable: string[] }> {
    return (await this.#sandbox(signal)).call(checkFiles, { ...input, timeoutMs: TIMEOUT_MS }, { signal });
  }

  async importersOf(input: Files, signal: AbortSignal): Promise<string[]> {
    return (await (await this.#sandbox(signal)).call(findImporters, input, { signal })).paths;
  }

  /** The files that the session has changed or deleted, in `root` and relative to it. */
  async changedFiles(root: string, signal: AbortSignal): Promise<{ present: string[]; deleted: string[] }> {
    const listing = changedFiles(await this.#sandbox(signal), this.session.row.baseCommit, root);
    const { changes } = await orAbort(listing, signal);
    const paths = [...changes.keys()].sort();
    const isDeleted = (path: string): boolean => changes.get(path) === 'deleted';
    return { present: paths.filter((path) => !isDeleted(path)), deleted: paths.filter(isDeleted) };
  }

  async #sandbox(signal: AbortSignal): Promise<Sandbox> {
    await orAbort(this.session.workspace.ready(), signal);
    return this.sandboxes.get(this.session.row.sandboxId, 'read-only');
  }
}
