// Hands stored deliveries and polls to the subscribers: to each one at a time for a project, and apart from the others.
import { messageOf } from '@/lib/protocol/errors';
import type { Outcome, Topic } from '@/lib/protocol/webhook';
import { headOf } from '@/lib/text/cut';
import type { Database } from '@/server/db/database';
import { ForgeError } from '@/server/features/forge';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { projectsWithWaiting, settle, waitingFor } from './queries';
import type { Hint, Subscriber } from './subscriber';

const LOOK_AHEAD = 100;
const MAX_DETAIL_CHARS = 1000;
/** Quotas renew within the hour, whatever a header says. */
const MAX_PAUSE_MS = 61 * 60_000;

interface Queue {
  /** Settles when all that was asked of it has been heard. */
  tail: Promise<void>;
  /** One that has not begun, which later askers share. */
  poll?: Promise<void>;
  /** It stays until a poll has made up for what was missed. */
  failure?: string;
}

interface Project {
  queues: Map<Subscriber, Queue>;
  /** While the forge has asked to be left alone, deliveries wait and polls are left out. */
  pause?: { until: number; timer: NodeJS.Timeout };
}

export class Dispatcher {
  readonly #subscribers: Subscriber[] = [];
  readonly #projects = new Map<string, Project>();
  readonly #closing = new AbortController();

  constructor(
    private readonly database: Database,
    /** A project's failure or pause has changed. */
    private readonly changed: (projectId: string) => void,
  ) {}

  subscribe(subscriber: Subscriber): void {
    if (this.#subscribers.some(({ name }) => name === subscriber.name))
      throw new Error(`Two subscribers are named ${subscriber.name}.`);
    this.#subscribers.push(subscriber);
  }

  listenersOf(projectId: string, topic?: Topic): Subscriber[] {
    return this.#subscribers.filter((one) => (!topic || one.topics.includes(topic)) && one.wants(projectId));
  }

  troubleOf(projectId: string): { failure?: string; pausedUntil?: number } {
    const { queues, pause } = this.#project(projectId);
    const failures = this.listenersOf(projectId).map((one) => queues.get(one)?.failure);
    return { failure: failures.find(Boolean), pausedUntil: pause?.until };
  }

  /** Resolves when the project's waiting deliveries have been heard, by the named subscribers or by all. */
  async deliver(projectId: string, names?: string[]): Promise<void> {
    const named = this.#subscribers.filter(({ name }) => names?.includes(name) ?? true);
    await Promise.all(named.map((one) => this.#enqueue(projectId, one, () => this.#drain(projectId, one))));
  }

  async poll(projectId: string): Promise<void> {
    const polls = this.listenersOf(projectId).map((subscriber) => {
      const queue = this.#queue(projectId, subscriber);
      queue.poll ??= this.#enqueue(projectId, subscriber, async () => {
        queue.poll = undefined;
        if (!this.#project(projectId).pause) await this.#hear(subscriber, { projectId, topic: 'anything' });
      });
      return queue.poll;
    });
    await Promise.all(polls);
  }

  resume(): void {
    for (const projectId of projectsWithWaiting(this.database)) void this.deliver(projectId);
  }

  /** What is being heard stays waiting, for the next start. */
  close(): void {
    this.#closing.abort();
  }

  #enqueue(projectId: string, subscriber: Subscriber, work: () => Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    const queue = this.#queue(projectId, subscriber);
    queue.tail = queue.tail.then(work).catch((error: unknown) => {
      if (!signal.aborted) logger.error({ err: error, projectId }, 'A delivery could not be handed over');
    });
    return queue.tail;
  }

  async #drain(projectId: string, subscriber: Subscriber): Promise<void> {
    const { name } = subscriber;
    for (;;) {
      this.#closing.signal.throwIfAborted();
      const waiting = waitingFor(this.database, projectId, name, LOOK_AHEAD);
      const [first] = waiting;
      if (!first?.hint || this.#project(projectId).pause) return;
      // One reading of the present state serves all that say the same, such as a burst of CI jobs.
      const alike = waiting.filter(({ hint }) => JSON.stringify(hint) === JSON.stringify(first.hint));
      const outcome = await this.#hear(subscriber, { ...first.hint, projectId, digest: first.digest });
      settle(
        this.database,
        alike.map(({ id }) => id),
        { listener: name, ...outcome },
      );
    }
  }

  async #hear(subscriber: Subscriber, hint: Hint): Promise<Omit<Outcome, 'listener'>> {
    const { signal } = this.#closing;
    const { projectId } = hint;
    const queue = this.#queue(projectId, subscriber);
    signal.throwIfAborted();
    try {
      const said = subscriber.wants(projectId) ? await subscriber.hear(hint, signal) : undefined;
      signal.throwIfAborted();
      if (hint.topic === 'anything') queue.failure = undefined;
      return { status: 'done', detail: said ? headOf(said, MAX_DETAIL_CHARS) : null };
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Refusal))
        logger.error({ err: error, projectId }, `${subscriber.name} failed at a hint`);
      if (error instanceof ForgeError && error.waitMs)
        this.#pause(projectId, Math.min(error.waitMs, MAX_PAUSE_MS));
      queue.failure = headOf(messageOf(error), MAX_DETAIL_CHARS);
      this.changed(projectId);
      return { status: 'failed', detail: queue.failure };
    }
  }

  #pause(projectId: string, ms: number): void {
    const project = this.#project(projectId);
    clearTimeout(project.pause?.timer);
    const goOn = (): void => {
      project.pause = undefined;
      this.changed(projectId);
      void this.deliver(projectId);
    };
    project.pause = { until: Date.now() + ms, timer: setTimeout(goOn, ms).unref() };
  }

  #project(projectId: string): Project {
    const project: Project = this.#projects.get(projectId) ?? { queues: new Map() };
    this.#projects.set(projectId, project);
    return project;
  }

  #queue(projectId: string, subscriber: Subscriber): Queue {
    const { queues } = this.#project(projectId);
    const queue = queues.get(subscriber) ?? { tail: Promise.resolve() };
    queues.set(subscriber, queue);
    return queue;
  }
}
