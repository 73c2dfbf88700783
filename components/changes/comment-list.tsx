import { SendHorizontal, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { useSessionClient } from '@/components/state/session';
import { nameOf } from '@/components/state/workspace-paths';
import { Button, IconButton } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { useWorkspace } from '@/components/workspace/workspace';
import { inReadingOrder, linesLabel, messageFrom } from './comments';
import type { Opening, Review } from './review';

/** The comments that wait to be sent, also those on files that no longer differ. */
export function CommentList({
  review,
  onOpen,
}: {
  review: Review;
  onOpen: (opening: Opening) => void;
}): ReactNode {
  const { outbox } = useSessionClient();
  const { layout } = useWorkspace();
  const all = useStore(review.store, (state) => state.comments);
  const comments = inReadingOrder(all.filter(({ text }) => text.trim()));
  if (comments.length === 0) return null;

  const send = (): void => {
    // The outbox keeps the message until the server has it, and puts a refused one in the chat's box.
    outbox.send(messageFrom(comments));
    review.removeComments(all);
    layout.bringToFront('chat');
  };
  return (
    <section aria-label="Comments" className="flex max-h-2/5 shrink-0 flex-col border-t">
      <ul className="min-h-0 overflow-y-auto p-1">
        {comments.map((comment) => (
          <li key={comment.id} className="flex items-center rounded pr-1 hover:bg-hover/60">
            <button
              type="button"
              className="min-w-0 flex-1 px-2 py-1 text-left -outline-offset-2"
              onClick={() => onOpen({ path: comment.path, at: comment, focus: true })}
            >
              <span className="block truncate text-xs text-muted">
                {nameOf(comment.path)}, {linesLabel(comment)}
              </span>
              <span className="block truncate">{comment.text}</span>
            </button>
            <IconButton
              label="Delete the comment"
              icon={Trash2}
              size="sm"
              onClick={() => review.removeComments([comment])}
            />
          </li>
        ))}
      </ul>
      <Button variant="primary" icon={SendHorizontal} className="m-2 mt-0" onClick={send}>
        Send {countOf(comments.length, 'comment')}
      </Button>
    </section>
  );
}
