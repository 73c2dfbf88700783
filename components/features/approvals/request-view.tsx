import type { ReactNode } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { DiffStat, DiffView } from '@/components/content/diff-view';
import { Fields, RULE_OF, textField } from '@/components/features/chat';
import { CellCode } from '@/components/features/code-tools';
import { OutgoingView } from '@/components/features/pull-requests';
import { ExactText } from '@/components/ui/exact-text';
import { countOf } from '@/components/ui/format';
import type { AskingPart, PermissionRequest } from '@/lib/protocol/approvals';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { FileDiff } from '@/lib/protocol/tool-details';
import { hasHiddenCharacters } from '@/lib/text/hidden-characters';
import { workspacePath } from '@/lib/transcript/workspace-paths';
import { subjectOf } from './wording';

const BOX = 'divide-y overflow-hidden rounded-md border bg-panel empty:hidden';
const CODE = 'font-mono text-xs/5 whitespace-pre-wrap wrap-anywhere';

/** What would happen: the command, the change or the host. Nothing of a command is cut or scrolled away. */
export function RequestSubject({ id, request }: { id: string; request: PermissionRequest }): ReactNode {
  const subject = subjectOf(request);
  if (request.kind === 'tool' && request.diff) {
    return <Change id={id} path={subject} diff={request.diff} input={request.input} />;
  }
  if (request.kind === 'tool' && request.outgoing) {
    return (
      <div className={BOX}>
        <OutgoingView outgoing={request.outgoing} />
      </div>
    );
  }
  if (request.kind === 'tool' && request.tool !== 'Bash') {
    return (
      <div className={BOX}>
        {request.tool === 'ExecuteCode' ? (
          <CellCode code={textField(request.input, 'code')} />
        ) : (
          <Fields input={request.input} />
        )}
        {request.remote && (
          <p className="px-2.5 py-1.5 text-xs text-muted wrap-anywhere">
            This leaves the sandbox, for <span className="text-ink">{request.remote}</span>.
          </p>
        )}
      </div>
    );
  }
  const { input, cwd = WORKSPACE } = request.kind === 'tool' ? request : {};
  const description = textField(input, 'description');
  return (
    <div className="flex flex-col gap-1">
      <pre className={`${BOX} ${CODE} px-2.5 py-1.5`}>
        <ExactText text={subject} />
      </pre>
      {hasHiddenCharacters(subject) && (
        <p className="text-xs text-danger">It holds hidden characters, marked in red.</p>
      )}
      {cwd !== WORKSPACE && (
        <p className="text-xs text-muted wrap-anywhere">
          In <ExactText text={workspacePath(cwd) ?? cwd} />
        </p>
      )}
      {description && <p className="line-clamp-2 text-xs text-muted">The agent says: {description}</p>}
    </div>
  );
}

type ChangeProps = { id: string; path: string; diff: FileDiff; input: unknown };

function Change({ id, path, diff, input }: ChangeProps): ReactNode {
  // A diff is cut, in lines and in each line's length, and a person must be able to read all that they allow.
  const [whole, toggle] = useDisclosure(`${id}.input`, false);
  return (
    <div className={BOX}>
      <div className="flex items-baseline gap-2 px-2.5 py-1.5">
        <span className={`${CODE} min-w-0`}>
          <ExactText text={path} />
        </span>
        <DiffStat diff={diff} />
        <button
          type="button"
          aria-expanded={whole}
          className="ml-auto shrink-0 rounded-sm text-xs text-muted hover:text-ink"
          onClick={toggle}
        >
          Full input
        </button>
      </div>
      {whole && <Fields input={input} />}
      <DiffView id={id} path={path} diff={diff} />
    </div>
  );
}

/** Each part that needs approval, and the rule that asks. A part that is the whole request is not repeated. */
export function AskingParts({ request }: { request: PermissionRequest }): ReactNode {
  const { parts } = request;
  const whole =
    request.kind === 'network' ? [request.host] : [subjectOf(request).trim(), request.path, request.tool];
  const [only] = parts;
  if (parts.length === 1 && only && whole.includes(only.text)) return <Cause part={only} />;
  return (
    <ul aria-label={`${countOf(parts.length, 'part')} to approve`} className="flex flex-col gap-1.5">
      {parts.map((part, index) => (
        <li key={index} className="border-l-2 border-warning/50 pl-2">
          <code className={CODE}>
            <ExactText text={part.text} />
          </code>
          <Cause part={part} />
        </li>
      ))}
    </ul>
  );
}

function Cause({ part: { rule, layer, inDoubt, hook, reason } }: { part: AskingPart }): ReactNode {
  return (
    <p className="text-xs text-muted wrap-anywhere">
      {hook ? (
        <>
          Asked by the hook <code className="text-ink">{hook}</code>
          {reason && `: “${reason}”`}
        </>
      ) : rule && layer ? (
        <>
          Asked by {RULE_OF[layer]} <code className="text-ink">{rule}</code>
          {inDoubt && ', which may fit: that is known only when it runs'}
        </>
      ) : (
        'No rule allows this, so the mode asks.'
      )}
    </p>
  );
}
