import { ClipboardList, Globe, MessageCircleQuestion, ShieldQuestion } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { PathsUnderReview } from '@/components/features/plans';
import { Link } from '@/components/platform/link';
import { ErrorBanner } from '@/components/ui/banner';
import type { PendingApproval } from '@/lib/protocol/approvals';
import type { SessionRights } from '@/lib/protocol/members';
import { ecosystemOf } from '@/lib/rules/ecosystems';
import { useAnswering } from './answer';
import { useSeen } from './notifications';
import { PermissionAnswers } from './permission-answers';
import { QuestionForm } from './question-form';
import { AskingParts, RequestSubject } from './request-view';
import { headingOf } from './wording';

/** A card can appear under a pointer that is already on its way down, as in a double click on the last one. */
const ARMING_MS = 400;

const ICONS = { tool: ShieldQuestion, network: Globe, question: MessageCircleQuestion, plan: ClipboardList };

type Props = {
  approval: PendingApproval;
  sessionId: string;
  rights: Pick<SessionRights, 'drive' | 'maintain'>;
  onAnswered?: () => void;
};

/** A request that waits for a person. It never takes the focus. */
export function ApprovalCard({ approval, sessionId, rights, onAnswered }: Props): ReactNode {
  const { id, request, asker } = approval;
  const card = useRef<HTMLElement>(null);
  const answering = useAnswering(id, onAnswered);
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  useSeen(id, card);

  const Icon = ICONS[request.kind];
  const heading = headingOf(request);
  const maintainerOnly = 'maintainerOnly' in request && request.maintainerOnly;
  const mayAnswer = maintainerOnly ? rights.maintain : rights.drive;
  const locked = !armed || answering.isPending || answering.isSuccess;

  return (
    <section
      ref={card}
      aria-label={heading}
      className="flex animate-appear flex-col gap-2.5 rounded-lg border border-warning/50 bg-raised p-3"
    >
      <div className="flex items-center gap-2">
        <Icon aria-hidden size={15} className="shrink-0 text-warning" />
        <h3 className="min-w-0 font-semibold wrap-anywhere">{heading}</h3>
        {maintainerOnly && (
          <span className="ml-auto shrink-0 rounded-sm bg-warning-soft px-1.5 py-0.5 text-xs text-warning">
            Maintainers only
          </span>
        )}
      </div>
      {asker && (
        <p className="-mt-1.5 text-xs text-muted wrap-anywhere">
          From the {asker.role === 'teammate' ? `teammate ${asker.type}` : `${asker.type} subagent`}:{' '}
          <span className="text-ink">{asker.description}</span>
        </p>
      )}
      {(request.kind === 'tool' || request.kind === 'network') && (
        <>
          <RequestSubject id={id} request={request} />
          <AskingParts request={request} />
          {request.privateHost === 'likely' && (
            <p className="text-xs text-warning">
              This host looks private. Even if you allow it, it is refused until an admin names it under Admin
              → Network.
            </p>
          )}
          {request.privateHost === 'possible' && (
            <p className="text-xs text-muted">
              If this host is on a private network, an admin must also name it.
            </p>
          )}
          {mayAnswer && (
            <fieldset disabled={locked} className="min-w-0">
              <PermissionAnswers
                suggested={request.suggestedRules}
                ecosystem={request.kind === 'network' ? ecosystemOf(request.host) : undefined}
                maintainer={rights.maintain}
                answering={answering}
              />
            </fieldset>
          )}
        </>
      )}
      {request.kind === 'question' && (
        <fieldset disabled={locked || !mayAnswer} className="min-w-0">
          <QuestionForm questions={request.questions} onAnswer={mayAnswer ? answering.mutate : undefined} />
        </fieldset>
      )}
      {request.kind === 'plan' && <PathsUnderReview sessionId={sessionId} />}
      {request.kind === 'plan' ? (
        <Link
          href={`/sessions/${sessionId}/plan`}
          className="flex h-8 items-center self-start rounded-md bg-accent px-3 font-medium text-on-accent hover:opacity-90"
        >
          Review the plan
        </Link>
      ) : (
        !mayAnswer && (
          <p className="text-muted">
            {maintainerOnly
              ? 'Only a maintainer of the project can answer this. It is in their inbox.'
              : 'Waiting for someone who works in this session.'}
          </p>
        )
      )}
      <ErrorBanner error={answering.error} />
    </section>
  );
}
