import { setImmediate } from 'node:timers/promises';
import type { Model } from '@/server/model/model';
import { orAbort } from '@/server/platform/abort';
import type { Contribution } from './contribution';
import type { Extension } from './extension';
import type { Session } from './session';

/** Lets a server that is to stop finish the calls, replies and requests under way, while no agent begins another. */
export class Drain implements Extension {
  readonly name = 'drain';
  readonly stage = 'hold';
  readonly #underWay = new Set<Promise<unknown>>();
  #begun = false;

  /** Resolves when nothing is under way, or at the signal. */
  async run(limit: AbortSignal): Promise<void> {
    this.#begun = true;
    while (this.#underWay.size > 0 && !limit.aborted) {
      await orAbort(Promise.all(this.#underWay), limit).catch(() => {});
      // What has just ended is yet to be stored.
      await setImmediate();
    }
  }

  track(work: Promise<unknown>): void {
    const over: Promise<unknown> = Promise.allSettled([work]).then(() => this.#underWay.delete(over));
    this.#underWay.add(over);
  }

  attach({ log }: Session): () => void {
    const running = new Map<string, () => void>();
    const end = (key: string): void => {
      running.get(key)?.();
      running.delete(key);
    };
    const unsubscribe = log.subscribe((frame) => {
      if (!('seq' in frame) || !('callId' in frame)) return;
      const key = `${frame.agentId} ${frame.callId}`;
      if (frame.type === 'tool.started') this.track(new Promise<void>((over) => running.set(key, over)));
      // A call that has handed its work to another agent outlives the restart.
      if (frame.type === 'tool.finished' || frame.type === 'agent.started') end(key);
    });
    return () => {
      unsubscribe();
      for (const key of running.keys()) end(key);
    };
  }

  wrapModel(model: Model): Model {
    return {
      ...model,
      reply: (request, options) => {
        if (this.#begun) return untilHalted(options.signal);
        const reply = model.reply(request, options);
        this.track(reply);
        return reply;
      },
    };
  }

  contribute(): Contribution {
    return { beforeCall: (_call, { signal }) => (this.#begun ? untilHalted(signal) : undefined) };
  }
}

function untilHalted(signal: AbortSignal): Promise<never> {
  return orAbort(new Promise<never>(() => {}), signal);
}
