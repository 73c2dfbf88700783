import { Fragment, type ReactNode } from 'react';
import { useOutbox, useSession, useSessionClient } from '@/components/platform/session/session';
import type { OutgoingMessage } from '@/components/platform/session/session-outbox';
import { isQueued, whyQueued } from '@/components/platform/session/session-view';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { hasMessage } from '@/lib/transcript/transcript';
import { MessageRow } from './rows/message-row';

/** Messages that the agent has not read yet: those in its inbox, then those on their way there. */
export function WaitingMessages(): ReactNode {
  const state = useSession((view) => view.state);
  const transcript = useSession((view) => view.transcript);
  const inInbox = useSession(whyQueued);
  const outgoing = useOutbox((outbox) => outbox.messages);
  const delayed = useOutbox((outbox) => outbox.delay !== undefined);

  const queued = (state?.queued ?? [])
    .filter(({ messageId }) => !hasMessage(transcript, messageId))
    .map((message) => (
      <Fragment key={message.messageId}>
        <MessageRow item={message} waiting={inInbox} />
      </Fragment>
    ));
  const unsent = outgoing
    .filter(({ id }) => !isQueued(state, id) && !hasMessage(transcript, id))
    .map((message) => {
      const { id, text, images, selection, failure, accepted } = message;
      const stuck = failure !== undefined || (delayed && !accepted);
      const waiting =
        failure === undefined ? (stuck ? 'Not sent yet. Trying again…' : 'Sending…') : 'Not sent';
      return (
        <Fragment key={id}>
          <MessageRow item={{ messageId: id, text, images, selection }} waiting={waiting} />
          {stuck && <Remedies message={message} />}
        </Fragment>
      );
    });
  return [...queued, ...unsent];
}

function Remedies({ message }: { message: OutgoingMessage }): ReactNode {
  const { outbox } = useSessionClient();
  const { editor } = useWorkspace();
  const { id, failure, selection } = message;
  const edit = (): void => {
    outbox.takeBack(message);
    if (selection) editor.selection.setState({ selection });
  };
  return (
    <div className="mt-3 flex flex-col gap-1.5">
      {failure !== undefined && <Banner tone="danger">{failure}</Banner>}
      <div className="flex justify-end gap-1.5">
        {failure !== undefined && (
          <Button size="sm" onClick={() => outbox.retry(id)}>
            Send again
          </Button>
        )}
        <Button size="sm" onClick={edit}>
          Edit
        </Button>
        <Button size="sm" onClick={() => outbox.discard(id)}>
          Discard
        </Button>
      </div>
    </div>
  );
}
