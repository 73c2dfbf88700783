import { type CheckedFile, checkFiles } from '@/lib/executor/diagnostics';
import { type Language, language as languageNames, languageOfFile } from '@/lib/protocol/diagnostics';
import { changedFilesOf } from '@/server/plans/changed-files';
import { orAbort } from '@/server/platform/abort';
import type { Sandbox, Sandboxes } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';

const TIMEOUT_MS = 90_000;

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

  async check(
    input: { root: string; language: Language; paths: string[] },
    signal: AbortSignal,
  ): Promise<{ files: CheckedFile[]; unreadable: string[] }> {
    return (await this.#sandbox(signal)).call(checkFiles, { ...input, timeoutMs: TIMEOUT_MS }, { signal });
  }

  /** The files that the session has changed, relative to the workspace. */
  async changedFiles(signal: AbortSignal): Promise<string[]> {
    const listing = changedFilesOf(await this.#sandbox(signal), this.session.row.baseCommit, '');
    const { files } = await orAbort(listing, signal);
    return files.filter(({ change }) => change !== 'deleted').map(({ path }) => path);
  }

  async #sandbox(signal: AbortSignal): Promise<Sandbox> {
    await orAbort(this.session.workspace.ready(), signal);
    return this.sandboxes.get(this.session.row.sandboxId, 'read-only');
  }
}
