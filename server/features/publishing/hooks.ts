// What other features add to a push and to a pull request.
import type { Author } from '@/lib/protocol/accounts';
import type { PullRequest } from '@/lib/protocol/forge';
import type { PushedFile, PushObstacle } from '@/lib/protocol/publishing';
import type { SessionRow } from '@/server/db/sessions';
import { logger } from '@/server/platform/logger';

/** For whom something is published. */
export interface Publisher {
  session: SessionRow;
  person: Author;
  /** A tool of the agent does it for them. */
  byAgent: boolean;
}

export interface Pushed extends Publisher {
  branch: string;
  base: string;
  commit: string;
}

export interface Opened extends Pushed {
  request: PullRequest;
  /** It was open already. */
  existed: boolean;
}

/** They follow the person's own description, in this order. */
export const SECTIONS = ['plan', 'proof', 'issue'] as const;

type Eventually<Value> = Value | Promise<Value>;

/** All but the first run while the session is claimed, so none may wait for another act of publishing. */
export interface PublishingHooks {
  /** Publish shows it, and a push is refused with its code. It is asked every few seconds. */
  obstacleToPush?(session: SessionRow, files: PushedFile[]): PushObstacle | undefined;
  /** The remote has the commit. After a crash it may come twice. */
  afterPush?(pushed: Pushed): Eventually<void>;
  /** Why the pull request may only open as a draft. */
  reasonForDraft?(pushed: Pushed): Eventually<string | undefined>;
  /** Markdown. */
  sections?: { [Name in (typeof SECTIONS)[number]]?: (pushed: Pushed) => Eventually<string | undefined> };
  afterOpening?(opened: Opened): Eventually<void>;
}

/** What has happened on the remote stands, whatever a listener makes of it. */
export async function tellAll(
  hooks: readonly PublishingHooks[],
  tell: (hooks: PublishingHooks) => Eventually<void> | undefined,
): Promise<void> {
  for (const each of hooks) {
    try {
      await tell(each);
    } catch (error) {
      logger.error({ err: error }, 'A feature failed to follow what was published');
    }
  }
}
