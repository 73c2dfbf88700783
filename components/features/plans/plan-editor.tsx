import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { DialogActions } from '@/components/ui/dialog';
import { WritingBox } from '@/components/ui/writing-box';
import type { PlanEdit, PlanState } from '@/lib/protocol/plans';
import { usePlanChange } from './use-plan';
import { TextDiff } from './version-diff';

type Props = {
  plan: PlanState;
  text: string;
  draft: string;
  onDraft: (text: string) => void;
  onClose: (savedVersion?: number) => void;
};

export function PlanEditor({ plan, text, draft, onDraft, onClose }: Props): ReactNode {
  const save = usePlanChange(
    (body: PlanEdit) => api.post('/sessions/{id}/plan/versions', { id: plan.session.id, body }),
    (saved) => onClose(saved.version),
  );
  const open = plan.status === 'pending';
  const overtaken = open && plan.text !== text && !save.isPending;
  const unchanged = draft.trim() === text;
  const submit = (): void => {
    if (open && !unchanged && !save.isPending) save.mutate({ version: plan.version, text: draft });
  };
  return (
    <div className="flex flex-col gap-3 p-3">
      <WritingBox
        takesFocus
        label="The plan, in Markdown"
        className="min-h-64 font-mono text-xs/5"
        value={draft}
        onValue={onDraft}
        onSubmit={overtaken ? undefined : submit}
      />
      {!open && (
        <Banner tone="warning">
          No version is under review now, so this edit cannot be saved. It is kept in this browser until you
          discard it.
        </Banner>
      )}
      {overtaken && (
        <>
          <Banner tone="warning">
            The plan changed as shown below while you were editing. Saving replaces it, so copy in what should
            stay.
          </Banner>
          <div className="overflow-hidden rounded-md border">
            <TextDiff before={text} after={plan.text} />
          </div>
        </>
      )}
      <ErrorBanner error={save.error} />
      <p className="text-xs text-muted">
        Saving makes a new version, which the agent receives.
        {plan.approvals.required > 0 && ' It needs its own approvals, and yours will not count.'}
      </p>
      <DialogActions>
        <Button onClick={() => onClose()}>Discard</Button>
        <Button variant="primary" disabled={!open || unchanged} busy={save.isPending} onClick={submit}>
          {overtaken ? `Replace version ${plan.version}` : `Save as version ${plan.version + 1}`}
        </Button>
      </DialogActions>
    </div>
  );
}
