import type { WebSocket } from 'ws';
import type { InboxFrame } from '@/lib/protocol/approvals';
import type { Caller } from '@/server/auth/callers';
import { closingFor, keepBeating } from '@/server/http/socket/connection';
import type { ApprovalInbox } from './inbox';

/** Sends one person their inbox, and again whenever it changes. They are identified anew each time. */
export function streamInbox(socket: WebSocket, inbox: ApprovalInbox, caller: Caller): void {
  const send = (frame: InboxFrame): void => socket.send(JSON.stringify(frame));
  let sent: string | undefined;

  const refresh = (): void => {
    try {
      const { approvals, handovers } = inbox.of(caller.user());
      // A request can be large, and never changes under its id.
      const outline = JSON.stringify([
        approvals.map((entry) => ({ ...entry, request: undefined })),
        handovers,
      ]);
      if (outline !== sent) send({ type: 'approvals', approvals, handovers });
      sent = outline;
    } catch (error) {
      socket.close(...closingFor(error));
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
