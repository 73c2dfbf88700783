import { useQuery } from '@tanstack/react-query';
import { Bot, Check, FolderTree, type LucideIcon, MessageSquare, Pencil, Undo2, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { MODES } from '@/components/platform/modes';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ConfirmedSelect } from '@/components/ui/dialog';
import { Field } from '@/components/ui/field';
import { countOf } from '@/components/ui/format';
import { TimeAgo } from '@/components/ui/time-ago';
import { WritingBox } from '@/components/ui/writing-box';
import { type NewReview, nextMode, type PlanState, type ReviewDecision } from '@/lib/protocol/plans';
import { nameLines } from './passages';
import { AskForPaths, WideningNote } from './plan-paths';
import { allowedModesQuery } from './plan-settings';
import { type Reading, useNote, usePlanChange } from './use-plan';

const DISCOUNTS = {
  owner: 'You own this session, so your approval does not count.',
  editor: 'You edited this version or asked for its paths, so your approval does not count.',
};

function standing({ status, session, widening, approvals: { required, given } }: PlanState): string {
  if (widening && status !== 'pending' && status !== 'approved')
    return 'The wider paths were not approved, so the earlier ones hold.';
  switch (status) {
    case 'pending':
      return required === 0
        ? `One approval ${widening ? 'widens the paths' : 'starts the work'}.`
        : `${given} of ${countOf(required, 'required approval')}.`;
    case 'approved':
      return given < required
        ? `The project now needs ${countOf(required, 'approval')}, and this plan has ${given}. Ask the agent to send it again.`
        : `The plan is approved. The session’s mode is ${MODES[session.mode].label}.`;
    case 'changes_requested':
      return session.status === 'running'
        ? 'The agent is revising the plan.'
        : 'The agent has the comments, and has not sent a new version.';
    case 'rejected':
      return 'The plan was rejected. The session’s owner can ask the agent for another.';
    case 'withdrawn':
      return 'The review ended before a decision. The agent can send the plan again in plan mode.';
  }
}

type Props = { plan: PlanState; reading: Reading };

export function ReviewPanel({ plan, reading }: Props): ReactNode {
  const [comment, setComment] = useNote(plan);
  const review = usePlanChange(
    (body: NewReview) => api.post('/sessions/{id}/plan/reviews', { id: plan.session.id, body }),
    () => setComment(''),
  );
  const pending = plan.status === 'pending';
  const reader = plan.widening?.person?.name ?? 'the agent';
  const mayWiden = !pending && plan.approvedPaths && plan.rights.drive && plan.session.mode !== 'plan';
  const behind = reading.version !== plan.version;
  const choice = (decision: ReviewDecision): { disabled: boolean; busy: boolean; onClick: () => void } => ({
    disabled: behind || reading.writing !== undefined || review.isPending,
    busy: review.isPending && review.variables.decision === decision,
    onClick: () => review.mutate({ version: reading.version, decision, comment }),
  });

  return (
    <section aria-label="Review" className="flex flex-col gap-3 rounded-lg border p-3">
      <div>
        <h2 className="text-base font-semibold">Review</h2>
        <p aria-live="polite" className="text-muted">
          {standing(plan)} {pending && plan.approvals.yours && DISCOUNTS[plan.approvals.yours]}
        </p>
      </div>
      <WideningNote plan={plan} />
      {(pending || comment !== '') && (
        <WritingBox
          label={`Note for ${reader}`}
          placeholder={`A note for ${reader} (optional)`}
          value={comment}
          onValue={setComment}
        />
      )}
      <ErrorBanner error={review.error} />
      {pending && (
        <div className="grid grid-cols-2 gap-2">
          <Button variant="primary" icon={Check} className="col-span-2" {...choice('approve')}>
            Approve version {plan.version}
          </Button>
          <Button {...choice('changes')}>Request changes</Button>
          <Button {...choice('reject')}>Reject</Button>
          {(behind || reading.writing) && (
            <p className="col-span-2 text-xs text-muted">
              {reading.writing
                ? 'Finish what you are writing first.'
                : `Open version ${plan.version} to judge it.`}
            </p>
          )}
        </div>
      )}
      {mayWiden && <AskForPaths sessionId={plan.session.id} />}
      {plan.takesComments && !plan.widening && <NextModeChoice plan={plan} />}
    </section>
  );
}

function NextModeChoice({ plan }: { plan: PlanState }): ReactNode {
  const { nextMode: current, rights } = plan;
  const allowed = useQuery(allowedModesQuery).data ?? [];
  const needsApprovals = plan.status === 'pending' && plan.approvals.required > 0;
  const options = nextMode.options
    .filter((mode) => mode === current || allowed.includes(mode))
    .map((mode) => ({ value: mode, label: MODES[mode].label }));
  return (
    <div className="border-t pt-3">
      <Field label="Mode after approval" hint={MODES[current].meaning}>
        <ConfirmedSelect
          aria-label="Mode after approval"
          options={options}
          value={current}
          disabled={!rights.drive}
          question={({ value, label }) => ({
            title: `Change the mode after approval to ${label}?`,
            description: `${MODES[value].meaning}${needsApprovals ? ' This makes a new version, which needs its own approvals.' : ''}`,
            action: 'Change the mode',
          })}
          onConfirm={(mode) =>
            api.put('/sessions/{id}/plan/next-mode', { id: plan.session.id, body: { mode } })
          }
        />
      </Field>
    </div>
  );
}

interface Entry {
  seq: number;
  at: string;
  version: number;
  icon: LucideIcon;
  tone?: string;
  name: string;
  did: string;
  note?: string;
  said?: string;
}

const DECISIONS = {
  approve: { icon: Check, tone: 'text-success', did: 'approved' },
  changes: { icon: Undo2, tone: 'text-warning', did: 'requested changes to' },
  reject: { icon: X, tone: 'text-danger', did: 'rejected' },
};

const DISCOUNTED = { owner: 'the owner', editor: 'an editor', lapsed: 'no longer in the project' };

function entriesOf({ versions, comments, reviews }: PlanState): Entry[] {
  const entries: Entry[] = [
    ...versions.map(({ editor, nextMode, modeOnly, widens, ...place }) => {
      if (widens)
        return {
          ...place,
          icon: FolderTree,
          name: editor?.name ?? 'The agent',
          did: 'asked for wider paths in',
        };
      if (!editor) return { ...place, icon: Bot, name: 'The agent', did: 'sent' };
      const did = modeOnly
        ? `set the mode after approval to ${MODES[nextMode].label} in`
        : 'edited the plan into';
      return { ...place, icon: Pencil, name: editor.name, did };
    }),
    ...comments.map(({ person, lines, text, ...place }) => ({
      ...place,
      icon: MessageSquare,
      name: person.name,
      did: lines ? `commented on ${nameLines(lines)} of` : 'commented on',
      said: text,
    })),
    ...reviews.map(({ person, decision, comment, discounted, ...place }) => ({
      ...place,
      ...DECISIONS[decision],
      ...(discounted && {
        tone: undefined,
        note: `Does not count: ${DISCOUNTED[discounted]}`,
      }),
      name: person.name,
      said: comment,
    })),
  ];
  return entries.sort((a, b) => b.seq - a.seq);
}

type PlanActivityProps = { plan: PlanState; onShow: ((version: number) => void) | undefined };

export function PlanActivity({ plan, onShow }: PlanActivityProps): ReactNode {
  return (
    <section aria-label="Activity" className="px-3">
      <h2 className="mb-2 text-base font-semibold">Activity</h2>
      <ol className="flex flex-col gap-3">
        {entriesOf(plan).map(
          ({ seq, at, version, icon: Icon, tone = 'text-muted', name, did, note, said }) => (
            <li key={seq} className="flex gap-2">
              <Icon aria-hidden size={14} className={`mt-0.75 shrink-0 ${tone}`} />
              <div className="min-w-0 flex-1 wrap-anywhere">
                <p>
                  <span className="font-medium">{name}</span> {did}{' '}
                  <button
                    type="button"
                    disabled={!onShow}
                    className="rounded-sm enabled:text-accent enabled:hover:underline"
                    onClick={() => onShow?.(version)}
                  >
                    version {version}
                  </button>
                </p>
                {said && (
                  <p className="my-1 border-l-2 border-line-strong pl-2 whitespace-pre-wrap">{said}</p>
                )}
                <p className="text-xs text-muted">
                  <TimeAgo at={at} /> {note && `· ${note}`}
                </p>
              </div>
            </li>
          ),
        )}
      </ol>
    </section>
  );
}
