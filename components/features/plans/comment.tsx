import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { DialogActions } from '@/components/ui/dialog';
import { TimeAgo } from '@/components/ui/time-ago';
import { WritingBox } from '@/components/ui/writing-box';
import type { LineRange, NewComment, PlanComment, PlanState } from '@/lib/protocol/plans';
import { nameLines } from './passages';
import { usePlanChange } from './use-plan';

export function CommentCard({ comment: { person, lines, at, text } }: { comment: PlanComment }): ReactNode {
  return (
    <article aria-label="Comment" className="rounded-md border bg-panel px-3 py-2">
      <p className="text-xs text-muted">
        <span className="font-medium text-ink">{person.name}</span> {lines && `on ${nameLines(lines)}`} ·{' '}
        <TimeAgo at={at} />
      </p>
      <p className="mt-0.5 whitespace-pre-wrap wrap-anywhere">{text}</p>
    </article>
  );
}

type FormProps = {
  plan: PlanState;
  version: number;
  lines: LineRange;
  text: string;
  onText: (text: string) => void;
  onClose: () => void;
};

export function CommentForm({ plan, version, lines, text, onText, onClose }: FormProps): ReactNode {
  const add = usePlanChange(
    (body: NewComment) => api.post('/sessions/{id}/plan/comments', { id: plan.session.id, body }),
    onClose,
  );
  const blank = text.trim() === '';
  const submit = (): void => {
    if (!blank && !add.isPending) add.mutate({ version, lines, text });
  };
  const label = `Your comment on ${nameLines(lines)}`;
  return (
    <div className="flex flex-col gap-1.5 rounded-md border bg-panel p-2">
      <WritingBox
        takesFocus
        label={label}
        placeholder={label}
        value={text}
        onValue={onText}
        onSubmit={submit}
      />
      <ErrorBanner error={add.error} />
      <DialogActions>
        <Button size="sm" onClick={onClose}>
          Cancel
        </Button>
        <Button size="sm" variant="primary" disabled={blank} busy={add.isPending} onClick={submit}>
          Add comment
        </Button>
      </DialogActions>
    </div>
  );
}
