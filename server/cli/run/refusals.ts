import { z } from 'zod';
import type { EventOf, SessionEvent } from '@/lib/protocol/events';

/** The same command may come with another description. */
const withCommand = z.object({ command: z.string() });

function keyOf({ name, paths, judged }: EventOf<'tool.refused' | 'tool.started'>): string {
  return JSON.stringify([
    name,
    paths.length > 0 ? paths : (withCommand.safeParse(judged.input).data ?? judged.input),
  ]);
}

/** Folds a session's events into what its agents asked for and never got. */
export class Refusals {
  readonly #calls = new Set<string>();
  readonly #hosts = new Set<string>();
  /** By agent: the hosts that were refused since its last result. */
  readonly #lately = new Map<string, string[]>();

  get count(): number {
    return this.#calls.size + this.#hosts.size;
  }

  take(event: SessionEvent): void {
    const lately = this.#lately.get(event.agentId) ?? [];
    if (event.type === 'tool.refused') this.#calls.add(keyOf(event));
    if (event.type === 'tool.started') this.#calls.delete(keyOf(event));
    if (event.type === 'network.decided') {
      if (event.decision.outcome === 'deny') this.#lately.set(event.agentId, [...lately, event.host]);
      else this.#hosts.delete(event.host);
    }
    if (event.type === 'tool.finished') {
      // A command that succeeds without a host, such as that of its telemetry, did not need it.
      if (event.isError) for (const host of lately) this.#hosts.add(host);
      this.#lately.delete(event.agentId);
    }
  }
}
