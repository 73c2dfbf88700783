import { z } from 'zod';
import { sessionEvent } from '@/lib/protocol/events';
import { transientFrame } from '@/lib/protocol/frames';
import type { LoggedEvent } from '@/lib/transcript/transcript';
import type { Frame } from './session-view';

/** A tab can outlive an upgrade of the server, so an event that it cannot read is passed over. */
const loggedEvent = z.union([
  sessionEvent,
  z.object({ seq: z.number() }).transform(({ seq }): LoggedEvent => ({ type: 'unknown', seq })),
]);

export const loggedPage = z.object({ events: z.array(loggedEvent), more: z.boolean() });
export type LoggedPage = { events: LoggedEvent[]; more: boolean };

export const sessionFrame: z.ZodType<Frame> = z.union([transientFrame, loggedEvent]);
