import type { WebSocket } from 'ws';
import type { InboxFrame } from '@/lib/protocol/approvals';
import { CLOSE_SIGNED_OUT } from '@/lib/protocol/frames';
import type { Caller } from '@/server/auth/callers';
import type { ApprovalInbox } from '@/server/http/approval-inbox';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { keepBeating } from './heartbeat';

/** Sends one person their inbox, and again whenever it changes. They are identified anew each time. */
export function streamInbox(socket: WebSocket, inbox: ApprovalInbox, caller: Caller): void {
  const send = (frame: InboxFrame): void => socket.send(JSON.stringify(frame));
  let sent: string | undefined;

  const refresh = (): void => {
    try {
      const approvals = inbox.entriesFor(caller.user());
      // A request can be large, and never changes under its id.
      const outline = JSON.stringify(approvals.map((entry) => ({ ...entry, request: undefined })));
      if (outline !== sent) send({ type: 'approvals', approvals });
      sent = outline;
    } catch (error) {
      if (error instanceof Refusal) return socket.close(CLOSE_SIGNED_OUT, 'You are no longer signed in.');
      logger.error({ err: error }, 'An inbox stream failed');
      socket.close(1011, 'The server could not go on with this stream.');
    }
  };

  keepBeating(socket, () => {
    send({ type: 'heartbeat' });
    refresh();
  });
  const unsubscribe = inbox.onChange(refresh);
  socket.on('error', () => socket.terminate());
  socket.on('close', unsubscribe);
  refresh();
}
