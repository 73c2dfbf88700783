import { z } from 'zod';
import type { SessionEvent } from './events';
import { sessionRights } from './members';
import { sessionState } from './sessions';

export const replyDelta = z.object({
  index: z.number().describe("The block's place in the reply"),
  kind: z.enum(['text', 'thinking', 'tool']),
  text: z.string().describe("Text to append; for `tool`, the tool's name, sent once"),
});
export type ReplyDelta = z.infer<typeof replyDelta>;

/**
 * Frames that are broadcast and never stored, so they have no `seq`. A socket gets the stored events that it
 * missed, the reply and output in progress, `session.state`, `caught-up`, and then everything as it happens.
 */
export const transientFrame = z.discriminatedUnion('type', [
  /** The agent's next `model.replied`, `model.retrying`, `turn.recovered` or `turn.ended` replaces these. */
  replyDelta.extend({ type: z.literal('reply.delta'), agentId: z.string() }),
  /** The call's `tool.finished` replaces these. */
  z.object({ type: z.literal('tool.output'), agentId: z.string(), callId: z.string(), text: z.string() }),
  /** `rights` are those of the socket's own user. */
  z.object({ type: z.literal('session.state'), state: sessionState, rights: sessionRights }),
  /** Relative paths inside watched folders. `all` means that changes may have been missed. */
  z.object({ type: z.literal('files.changed'), paths: z.array(z.string()), all: z.boolean() }),
  z.object({ type: z.literal('caught-up'), lastSeq: z.number() }),
  /** Sent now and then, so that a client can tell a quiet connection from a dead one. */
  z.object({ type: z.literal('heartbeat') }),
  z.object({ type: z.literal('error'), code: z.string(), message: z.string() }),
]);
export type TransientFrame = z.infer<typeof transientFrame>;

export type ServerFrame = SessionEvent | TransientFrame;

export const HEARTBEAT_MS = 15_000;

export const clientFrame = z.discriminatedUnion('type', [
  /** Replaces the set of folders (relative; `''` is the root) whose direct children this socket follows. */
  z.object({ type: z.literal('watch'), folders: z.array(z.string().max(4096)).max(1000) }),
]);
export type ClientFrame = z.infer<typeof clientFrame>;

const changedRoute = z.object({
  path: z.string().describe('As in this reference, such as `/sessions/{id}/plan`'),
  id: z.string().optional().describe('Its `{id}`, where the answer changed for only one'),
});
export type ChangedRoute = z.infer<typeof changedRoute>;

export const liveFrame = z.discriminatedUnion('type', [
  z.object({ type: z.literal('changed'), routes: z.array(changedRoute) }),
  z.object({ type: z.literal('heartbeat') }),
]);
export type LiveFrame = z.infer<typeof liveFrame>;

/** The session is gone or the user may no longer see it; reconnecting will not help. */
export const CLOSE_NO_ACCESS = 4404;
/** The sign-in or token has ended, or its user is disabled. */
export const CLOSE_SIGNED_OUT = 4401;
