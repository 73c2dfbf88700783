import { OperationFailure } from '@/lib/executor/operation';
import { readLines } from '@/lib/executor/text';
import type { Reminder } from '@/server/agent/agent';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';

const MAX_FILES = 200;
const DELETED = 'deleted';

/** Tells agents which of the files that they have seen have changed while a person used a terminal. */
export class TerminalEdits implements Extension {
  readonly name = 'terminal-edits';
  readonly stage = 'basics';
  /** Counts the signs of life in each session's terminals. Files are compared only after one. */
  readonly #activity = new Map<string, number>();

  noteActivity(sessionId: string): void {
    this.#activity.set(sessionId, (this.#activity.get(sessionId) ?? 0) + 1);
  }

  contribute({ session, sandbox }: AgentPlace): Contribution {
    const told = new Map<string, string>();
    let compared: number | undefined;
    const reminder: Reminder = async ({ seen, editedByPeople }, signal) => {
      const activity = this.#activity.get(session.id);
      if (activity === compared) return undefined;
      const files = [...seen].slice(-MAX_FILES).map(async ([path, hash]) => {
        const now = (await hashOf(sandbox, path, signal)) ?? hash;
        return now === hash || told.get(path) === `${hash} ${now}` ? [] : [{ path, hash, now }];
      });
      const changed = await Promise.all(files).catch((error: unknown) => {
        if (error instanceof SandboxError) return undefined;
        throw error;
      });
      if (!changed || signal.aborted) return undefined;
      compared = activity;
      for (const { path, hash, now } of changed.flat()) told.set(path, `${hash} ${now}`);
      const paths = changed
        .flat()
        .filter(({ path }) => !editedByPeople.has(path))
        .map(({ path, now }) => (now === DELETED ? `${path} (deleted)` : path));
      if (paths.length === 0) return undefined;
      const text =
        'A person has used the terminal, and these files have changed since you last saw them. Keep the ' +
        `changes that you did not make, and read a file again before you edit it.\n\n${paths.join('\n')}`;
      return { kind: 'terminal-edits', text };
    };
    return { reminders: [reminder] };
  }
}

/** Nothing if it cannot be told. */
async function hashOf(sandbox: Executor, path: string, signal: AbortSignal): Promise<string | null> {
  const least = { firstLine: 1, maxLines: 1, maxLineChars: 1, maxChars: 1 };
  try {
    return (await sandbox.call(readLines, { path, ...least }, { signal })).hash;
  } catch (error) {
    if (!(error instanceof OperationFailure)) throw error;
    return error.code === 'not_found' ? DELETED : null;
  }
}
