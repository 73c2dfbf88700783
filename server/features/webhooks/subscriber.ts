// What other features see of a project's webhook.
import type { Topic } from '@/lib/protocol/webhook';
import type { ForgeEvent } from '@/server/features/forge';

/** Says that something may have changed. It can be late or repeated, so read the present state from the forge. */
export interface Hint {
  projectId: string;
  /** `anything` is a poll: nobody knows what has changed. */
  topic: Topic | 'anything';
  /** The number of the pull request, or else of the issue. */
  pull?: number;
  issue?: number;
  /** A pull request's head, or what was pushed or checked. Checks often name no pull request. */
  commit?: string;
  branch?: string;
  action?: ForgeEvent['action'];
  /** The same for each hearing of one delivery. A poll has none. */
  digest?: string;
}

export interface Subscriber {
  /** Shown beside what it made of a delivery, such as `Reviews`. */
  name: string;
  /** It also hears `anything`. */
  topics: readonly Topic[];
  /** The forge is polled only while some subscriber says yes. Asked for each delivery and poll, so keep it cheap. */
  wants(projectId: string): boolean;
  /**
   * Gets one project's hints one at a time, and after a kill the unfinished one again. It may give a sentence on what it
   * did. What it throws is shown too, and a poll follows, once a rate limit allows.
   */
  hear(hint: Hint, signal: AbortSignal): Promise<string | undefined>;
}

export interface Hints {
  /** Call it while the features are made. */
  subscribe(subscriber: Subscriber): void;
  /** Polls now, as after a subscriber has begun to want the project. It resolves when all have heard, and never rejects. */
  poll(projectId: string): Promise<void>;
}
