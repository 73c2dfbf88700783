import { useMutation, useQueries } from '@tanstack/react-query';
import { SendHorizontal, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { queries } from '@/components/platform/queries';
import { useSessionClient } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { nameOf } from '@/components/platform/workspace/workspace-paths';
import { Button, IconButton } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import type { FileChange } from '@/lib/protocol/changes';
import { changeListQuery, versionsQuery } from './changes-api';
import {
  followed,
  type FollowedComment,
  inReadingOrder,
  type LineComment,
  linesLabel,
  messageFrom,
} from './comments';
import { type Opening, useReview } from './review';

/** The change to a comment's file, which may have been renamed since. */
function fileOf({ path }: LineComment, files: FileChange[] = []): Pick<FileChange, 'path' | 'oldPath'> {
  return files.find((file) => file.path === path) ?? files.find((file) => file.oldPath === path) ?? { path };
}

/** The comments that wait to be sent, also those on files that no longer differ. They follow their lines. */
export function CommentList({
  files,
  inFront,
  onOpen,
}: {
  files: FileChange[] | undefined;
  inFront: boolean;
  onOpen: (opening: Opening) => void;
}): ReactNode {
  const review = useReview();
  const { outbox } = useSessionClient();
  const { sessionId, layout } = useWorkspace();
  const scope = useStore(review.store, (state) => state.scope);
  const all = useStore(review.store, (state) => state.comments);
  const written = all.filter(({ text }) => text.trim());
  const targets = [...new Map(written.map((one) => [one.path, fileOf(one, files)]))];
  const versions = useQueries({
    queries: targets.map(([, file]) => ({
      ...versionsQuery(sessionId, scope, file),
      enabled: inFront,
      refetchOnWindowFocus: false,
    })),
  });
  const comments = inReadingOrder(
    written.map((comment) => {
      const { data } = versions[targets.findIndex(([path]) => path === comment.path)] ?? {};
      return { ...followed(comment, data), path: fileOf(comment, files).path };
    }),
  );

  const send = useMutation({
    async mutationFn() {
      // What is shown may be a moment old. A file that cannot be read must not hold the comments back.
      const list = await queries.fetchQuery(changeListQuery(sessionId, scope)).catch(() => undefined);
      const follow = async (comment: LineComment): Promise<FollowedComment> => {
        const file = fileOf(comment, list?.files);
        const now = await queries.fetchQuery(versionsQuery(sessionId, scope, file)).catch(() => undefined);
        return { ...followed(comment, now), path: file.path };
      };
      // The outbox keeps the message until the server has it, and puts a refused one in the chat's box.
      outbox.send(messageFrom(await Promise.all(written.map(follow))));
      review.removeComments(all);
      layout.bringToFront('chat');
    },
  });
  if (comments.length === 0) return null;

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
      <Button
        variant="primary"
        icon={SendHorizontal}
        className="m-2 mt-0"
        busy={send.isPending}
        onClick={() => send.mutate()}
      >
        Send {countOf(comments.length, 'comment')}
      </Button>
    </section>
  );
}
