import pLimit from 'p-limit';
import { type CheckedFile, MAX_FILE_PROBLEMS } from '@/lib/executor/diagnostics';
import type { Language, Problem } from '@/lib/protocol/diagnostics';
import { cutLine } from '@/lib/text/cut';
import { explained, toFailure } from '@/server/executor/failures';
import { hashOf, loadFile } from '@/server/executor/files/load';
import { asText } from '@/server/executor/text/text-file';
import { type DiskState, editsBetween, readDiskState } from './disk-state';
import type { LanguageServer } from './language-server';
import type { ServerKind } from './servers';

const MAX_FILE_BYTES = 2 * 1024 * 1024;
const MAX_MESSAGE_CHARS = 1000;
/** With more open files than this, a new server is quicker than the old one. */
const MAX_OPEN_FILES = 200;

export interface Findings {
  files: CheckedFile[];
  unreadable: string[];
}

/** Keeps one language server in step with the disk, and gives it one check at a time. */
export class Checker {
  #running?: { server: LanguageServer; disk: DiskState };
  readonly #inTurn = pLimit(1);

  constructor(
    private readonly kind: ServerKind,
    private readonly language: Language,
    private readonly root: string,
  ) {}

  /** A check that has begun goes on when its caller gives up, so that the next one finds the project loaded. */
  check(paths: string[], abandoned: AbortSignal): Promise<Findings> {
    return this.#inTurn(() => this.#check(paths, abandoned));
  }

  async #check(paths: string[], abandoned: AbortSignal): Promise<Findings> {
    abandoned.throwIfAborted();
    const disk = await readDiskState(this.root, this.language, abandoned);
    const unreadable: string[] = [];
    const sources = new Map<string, Source>();
    for (const path of paths) {
      try {
        sources.set(path, await explained(path, () => readSource(path)));
      } catch (error) {
        unreadable.push(toFailure(error).message);
      }
    }
    if (sources.size === 0) return { files: [], unreadable };

    const server = await this.#serverFor(disk);
    // All texts go first, since the files may import each other.
    for (const [path, { text }] of sources) await server.setText(path, text);
    const files: CheckedFile[] = [];
    for (const [path, { hash }] of sources) {
      abandoned.throwIfAborted();
      const problems = await server.problemsOf(path);
      files.push({ path, hash, problems: foremost(problems), total: problems.length });
    }
    return { files, unreadable };
  }

  /** Edits are passed on. A new or deleted file, a setting or an installed package may change what any import means. */
  async #serverFor(disk: DiskState): Promise<LanguageServer> {
    const last = this.#running;
    const edits = last?.server.service.alive ? editsBetween(last.disk, disk) : undefined;
    if (last && edits && last.server.openFiles + edits.length <= MAX_OPEN_FILES) {
      try {
        for (const path of edits) await last.server.setText(path, readSource(path).text);
        last.disk = disk;
        return last.server;
      } catch {
        // A new server reads the disk for itself.
      }
    }
    void last?.server.service.end('was replaced');
    // Most sandboxes never run one, and start sooner without the protocol's library.
    const languages = await import('./language-server');
    this.#running = { server: new languages.LanguageServer(this.kind, this.root), disk };
    return this.#running.server;
  }
}

interface Source {
  text: string;
  hash: string;
}

/** As the editor shows it, so that positions agree. */
function readSource(path: string): Source {
  const bytes = loadFile(path, MAX_FILE_BYTES);
  return { text: asText(path, bytes).text, hash: hashOf([bytes]) };
}

function foremost(problems: Problem[]): Problem[] {
  return problems
    .sort((a, b) => a.severity.localeCompare(b.severity) || a.line - b.line || a.column - b.column)
    .slice(0, MAX_FILE_PROBLEMS)
    .map((problem) => ({
      ...problem,
      // Pyright indents with no-break spaces.
      message: cutLine(problem.message.replaceAll('\u00a0', ' '), MAX_MESSAGE_CHARS),
    }));
}
