import { type ReactNode, useState } from 'react';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { DialogActions } from '@/components/ui/dialog';
import { WritingBox } from '@/components/ui/writing-box';
import type { PlanEdit, PlanState } from '@/lib/protocol/plans';
import { usePlanChange } from './use-plan';
import { TextDiff } from './version-diff';

type Props = { plan: PlanState; version: number; text: string; onClose: (savedVersion?: number) => void };

export function PlanEditor({ plan, version, text, onClose }: Props): ReactNode {
  const [draft, setDraft] = useState(text);
  const save = usePlanChange<PlanEdit>('versions', (saved) => onClose(saved.version));
  const overtaken = plan.version > version && !save.isPending;
  const unchanged = draft.trim() === text;
  const submit = (): void => {
    if (!unchanged && !save.isPending) save.mutate({ version: plan.version, text: draft });
  };
  return (
    <div className="flex flex-col gap-3 p-3">
      <WritingBox
        takesFocus
        label="The plan, in Markdown"
        className="min-h-64 font-mono text-xs/5"
        value={draft}
        onValue={setDraft}
        onSubmit={overtaken ? undefined : submit}
      />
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
        <Button variant="primary" disabled={unchanged} busy={save.isPending} onClick={submit}>
          {overtaken ? `Replace version ${plan.version}` : `Save as version ${version + 1}`}
        </Button>
      </DialogActions>
    </div>
  );
}
