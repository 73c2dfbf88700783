import { setTimeout as sleep } from 'node:timers/promises';
import { measureSpace } from '@/lib/executor/space';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import { logger } from '@/server/platform/logger';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';

const MEGABYTE = 2 ** 20;
const REMINDER = 'quota';
const PAUSE_MS = 1000;
const RETRY_MS = 10_000;
/** Clearing up writes a little too, such as git's index. */
const LEEWAY = 0.02;

/**
 * Stops a workspace that outgrows its quota. It starts again when used, so that its files can be deleted, and while
 * it is over it is stopped only if it grows further.
 */
export class WorkspaceQuota implements Extension {
  readonly name = 'workspace-quota';
  readonly stage = 'hold';
  /** The sessions that were stopped and are still over, with their size in MB at that moment. */
  readonly #over = new Map<string, number>();

  constructor(private readonly quotaMb: number) {}

  attach(session: Session): () => void {
    let watch: AbortController | undefined;
    const follow = (): void => {
      if (session.workspace.state.phase !== 'running') {
        watch?.abort();
        watch = undefined;
      } else if (!watch) void this.#watch(session, (watch = new AbortController()).signal);
    };
    const unsubscribe = session.workspace.onState(follow);
    follow();
    return () => {
      unsubscribe();
      watch?.abort();
    };
  }

  contribute({ session }: AgentPlace): Contribution {
    return {
      reminders: [
        (state) => {
          const usedMb = this.#over.get(session.id);
          if (usedMb === undefined) return undefined;
          const text =
            'Berth stopped the sandbox and every program in it, because /workspace and the home folder ' +
            `together took ${usedMb} MB and their quota is ${this.quotaMb} MB. The files are intact. ` +
            'While they are over the quota, adding more stops the sandbox again. ' +
            `Find what is large with \`du\`, delete what can be made again, such as caches and build ` +
            'output, and ask before you delete anything else.';
          const told = stillTold(state, REMINDER)?.text === systemReminder(REMINDER, text).text;
          return told ? undefined : { kind: REMINDER, text };
        },
      ],
    };
  }

  async #watch(session: Session, signal: AbortSignal): Promise<void> {
    // A daemon can write for as long as the sandbox runs, so the session stays in memory.
    const release = session.hold();
    while (!signal.aborted) {
      try {
        await this.#stop(session, await this.#untilOutgrown(session, signal));
      } catch (error) {
        if (!signal.aborted) logger.debug({ err: error, session: session.id }, 'A quota was not checked');
        await sleep(RETRY_MS, undefined, { signal, ref: false }).catch(() => {});
      }
    }
    release();
  }

  /** Gives its size then. */
  async #untilOutgrown({ id, workspace }: Session, signal: AbortSignal): Promise<number> {
    const quota = this.quotaMb * MEGABYTE;
    const leeway = Math.max(MEGABYTE, quota * LEEWAY);
    let ceiling = this.#over.has(id) ? Infinity : quota;
    for (let afterGrowthOf: number | undefined; ; ) {
      // One that is over is measured at once, before anything can be added to what it is allowed to keep.
      if (ceiling < Infinity) await sleep(PAUSE_MS, undefined, { signal, ref: false });
      const { bytes } = await workspace.call(measureSpace, { afterGrowthOf }, { signal, passive: true });
      if (bytes > ceiling) return bytes;
      if (bytes <= quota) this.#over.delete(id);
      ceiling = bytes <= quota ? quota : Math.min(ceiling, bytes + leeway);
      afterGrowthOf = ceiling - bytes;
    }
  }

  async #stop(session: Session, bytes: number): Promise<void> {
    const usedMb = Math.ceil(bytes / MEGABYTE);
    const cause = `The workspace takes ${usedMb} MB, over its quota of ${this.quotaMb} MB.`;
    const text =
      `${cause} The agent and all programs in the sandbox were stopped, and the files are kept. Delete ` +
      'some in the explorer or a terminal, or ask the agent to. An admin can raise BERTH_WORKSPACE_MB.';
    this.#over.set(session.id, usedMb);
    logger.warn({ session: session.id, usedMb }, 'A workspace outgrew its quota');
    try {
      session.log.notify('warning', text);
      await session.stop();
    } finally {
      await session.workspace.stop(cause);
    }
  }
}
