import { clsx } from 'clsx';
import { type ReactNode, use } from 'react';
import { AgentContext, useDisclosure } from '@/components/content/contexts';
import { DiffStat } from '@/components/content/diff-view';
import { FileLink } from '@/components/content/file-link';
import { terminalText } from '@/components/content/terminal-text';
import type { CallSummary } from '@/components/platform/feature';
import { MODES, withModeNames } from '@/components/platform/modes';
import { useLiveSession } from '@/components/platform/session/session';
import { Spinner } from '@/components/ui/spinner';
import type { ApprovalAnswer } from '@/lib/protocol/approvals';
import { textOf } from '@/lib/protocol/content';
import type { Decision, RuleLayer } from '@/lib/protocol/permissions';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';
import type { ToolItem } from '@/lib/transcript/items';
import { outputKey } from '@/lib/transcript/progress';
import { CallBody, isBusy, summarise, useToolDisplay } from '../tools/tool-display';
import { RowHeader } from './item-row';

const TAIL_LINES = 5;
const UNDER_HEADER = 'ml-1.5 border-l pl-3.75 text-xs text-muted';
/** The remark on how a command ended is for the model; the row's own line says it already. */
const ENDING = /^\[(Exit code \d+(, no output)?\.|(Stopped|Timed out) .*)\]$/m;

export function ToolRow({ item: call }: { item: ToolItem }): ReactNode {
  const { callId, result, decision, approval } = call;
  const details = result?.details;
  const agentId = use(AgentContext);
  const output = useLiveSession((view) =>
    callId && !result ? view.progress.output.get(outputKey(agentId, callId)) : undefined,
  );
  const display = useToolDisplay(call.name);
  const openAtFirst = display.opens?.(call) ?? false;
  const [open, toggle] = useDisclosure(call.key, openAtFirst);
  const summary = summarise(display, call);
  const { icon: Icon, verb, subject, note } = summary;
  const failed = result?.isError ?? false;
  const waiting = approval?.waiting && !result;
  const refused = decision?.outcome === 'deny';

  return (
    <section aria-label={`${call.name} call`} aria-busy={!result}>
      <RowHeader
        label={`${verb} ${subject}`.trim()}
        icon={
          isBusy(call) ? (
            <Spinner className="text-accent" />
          ) : (
            <Icon aria-hidden size={14} className={clsx('shrink-0', failed && 'text-danger')} />
          )
        }
        open={open}
        onToggle={callId === undefined ? undefined : toggle}
      >
        <span className="max-w-1/2 shrink-0 truncate">{verb}</span>
        <Subject {...summary} />
        {details?.kind === 'diff' && <DiffStat diff={details} />}
        {waiting && <span className="text-xs text-warning">waiting</span>}
        {(note || failed) && (
          <span className={clsx('text-xs', failed && 'text-danger')}>
            {note || (refused ? 'refused' : call.startedAt ? 'failed' : 'not run')}
          </span>
        )}
      </RowHeader>
      {/* What the mode lets through is the usual case, and is said only when the row is open. */}
      {decision && (decision.by !== 'mode' || refused || (open && !openAtFirst)) && (
        <p className={clsx(UNDER_HEADER, 'mb-0.5 wrap-anywhere')}>
          <DecisionText decision={decision} answer={approval?.answered?.answer} />
        </p>
      )}
      {open ? (
        <div className="mt-0.5 mb-2 divide-y overflow-hidden rounded-md border bg-panel empty:hidden">
          <CallBody call={call} output={output} />
        </div>
      ) : (
        !refused && <Glimpse call={call} output={output} />
      )}
    </section>
  );
}

function Subject({ subject: written, file, prose }: CallSummary): ReactNode {
  if (!written) return null;
  if (prose) return <span className="truncate text-ink">{written}</span>;
  const subject = withHiddenRevealed(written);
  if (!file) return <span className="truncate font-mono text-xs text-ink">{subject}</span>;
  // In a narrow pane the folder gives way, and the name stays.
  const nameStart = Math.max(0, subject.lastIndexOf('/'));
  return (
    <FileLink file={file} className="flex min-w-0 font-mono text-xs text-ink">
      <span className="truncate">{subject.slice(0, nameStart)}</span>
      <span className="max-w-full shrink-0 truncate">{subject.slice(nameStart)}</span>
    </FileLink>
  );
}

/** What a closed row still shows: a command's last lines, or why a call failed. */
function Glimpse({ call: { result }, output }: { call: ToolItem; output: string | undefined }): ReactNode {
  const frame = `mb-1.5 ${UNDER_HEADER}`;
  const text = result ? textOf(result.content) : (output ?? '');
  if (result && result.details?.kind !== 'command' && result.details?.kind !== 'cell') {
    return result.isError && <p className={clsx(frame, 'line-clamp-2 wrap-anywhere')}>{text}</p>;
  }
  const lines = terminalText(text).replace(ENDING, '').split('\n').filter(Boolean).slice(-TAIL_LINES);
  if (lines.length === 0) return null;
  return (
    <pre className={clsx(frame, 'truncate leading-4.5 whitespace-pre [tab-size:4]')}>{lines.join('\n')}</pre>
  );
}

export const RULE_OF: Record<RuleLayer, string> = {
  organisation: 'the organisation’s rule',
  project: 'the project’s rule',
  repository: 'the repository’s rule',
  session: 'the session’s rule',
};

const REACH = { once: ' once', session: ' for the session', project: ' for the project' };

/** Who or what allowed or refused something, as a sentence. `answer` is the person's, where it is known. */
export function DecisionText({
  decision,
  answer,
}: {
  decision: Decision;
  answer?: ApprovalAnswer;
}): ReactNode {
  const { outcome, by, mode, rule, layer, hook, person, reason } = decision;
  const allowed = outcome === 'allow';
  const ruleText = rule && layer && (
    <>
      {RULE_OF[layer]} <code>{rule}</code>
    </>
  );
  const verb = allowed ? 'Allowed' : 'Refused';
  switch (by) {
    case 'rule':
      return (
        <>
          {verb} by {ruleText}
        </>
      );
    case 'hook':
      return (
        <>
          {verb} by the hook <code>{hook}</code>
          {reason && <span className="line-clamp-4 whitespace-pre-wrap text-ink">{reason}</span>}
        </>
      );
    case 'mode':
      return reason ? `${verb}: ${withModeNames(reason)}` : `${verb} by the mode ${MODES[mode].label}`;
    case 'person':
      return (
        <>
          {allowed ? `Allowed${answer ? REACH[answer.scope ?? 'once'] : ''}` : 'Denied'} by {person?.name}
          {answer?.rules && (
            <>
              , as <code>{answer.rules.join(', ')}</code>
            </>
          )}
          {ruleText && <>, asked by {ruleText}</>}
          {hook && (
            <>
              , asked by the hook <code>{hook}</code>
            </>
          )}
          {reason && `: “${reason}”`}
        </>
      );
  }
}
