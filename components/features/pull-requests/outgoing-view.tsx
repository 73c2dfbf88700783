// What a call would take out to the forge, for its approval card. Text is shown as it is sent, not as Markdown.
import type { ReactNode } from 'react';
import { StatusMark } from '@/components/features/changes';
import { ExactText } from '@/components/ui/exact-text';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { Outgoing } from '@/lib/protocol/approvals';

const ROW = 'px-2.5 py-1.5 wrap-anywhere';
const NOTE = `${ROW} text-xs text-muted`;
const LIST = `${ROW} max-h-48 overflow-y-auto text-xs/5 -outline-offset-2`;

export function outgoingHeading(outgoing: Outgoing): string {
  switch (outgoing.kind) {
    case 'push':
      return 'Push these commits?';
    case 'pull-request':
      return outgoing.draft ? 'Open this draft pull request?' : 'Open this pull request?';
    case 'reply':
      return 'Post this reply?';
  }
}

/** In one line, for a notification. */
export function outgoingSubject(outgoing: Outgoing): string {
  switch (outgoing.kind) {
    case 'push':
      return outgoing.branch;
    case 'pull-request':
      return outgoing.title;
    case 'reply':
      return outgoing.text;
  }
}

export function OutgoingView({ outgoing }: { outgoing: Outgoing }): ReactNode {
  const sender = <span className="text-ink">{outgoing.sender.name}</span>;
  switch (outgoing.kind) {
    case 'push':
      return (
        <>
          <p className={NOTE}>
            To <Name text={outgoing.branch} /> at {outgoing.remote}, for {sender}
          </p>
          <Commits push={outgoing} />
        </>
      );
    case 'pull-request':
      return (
        <>
          <p className={NOTE}>
            From <Name text={outgoing.branch} /> into <Name text={outgoing.base} />, for {sender}
          </p>
          <p className={`${ROW} font-medium`}>
            <ExactText text={outgoing.title} />
          </p>
          <Text text={outgoing.description} />
        </>
      );
    case 'reply': {
      const { number, answers, text } = outgoing;
      return (
        <>
          <p className={NOTE}>
            On pull request {number}, for {sender}
          </p>
          {answers && (
            <p className={NOTE}>
              Answers <Name text={answers.author} />
              {answers.place && ` at ${answers.place}`}: “{answers.text}”
            </p>
          )}
          <Text text={text} />
        </>
      );
    }
  }
}

function Name({ text }: { text: string }): ReactNode {
  return (
    <span className="text-ink">
      <ExactText text={text} />
    </span>
  );
}

function Text({ text }: { text: string }): ReactNode {
  return (
    <pre
      ref={keyboardScrollable}
      className={`${ROW} max-h-80 overflow-y-auto font-mono text-xs/5 whitespace-pre-wrap -outline-offset-2`}
    >
      <ExactText text={text} />
    </pre>
  );
}

function Commits({ push }: { push: Extract<Outgoing, { kind: 'push' }> }): ReactNode {
  const { commits, totalCommits, changes, totalChanges, uncommitted } = push;
  return (
    <>
      <ul aria-label="Commits" ref={keyboardScrollable} className={LIST}>
        {commits.map(({ id, subject, pushed }) => (
          <li key={id} className="flex gap-2">
            <code className="shrink-0 text-muted">{id.slice(0, 8)}</code>
            <span className={pushed ? 'min-w-0 flex-1 text-muted' : 'min-w-0 flex-1'}>
              <ExactText text={subject} />
            </span>
            {pushed && <span className="shrink-0 text-muted">already there</span>}
          </li>
        ))}
        <More count={totalCommits - commits.length} />
      </ul>
      {changes.length > 0 && (
        <ul aria-label="Files of the branch" ref={keyboardScrollable} className={LIST}>
          {changes.map(({ path, change }) => (
            <li key={path} className="flex items-center gap-2">
              <span className="min-w-0 flex-1 font-mono">
                <ExactText text={path} />
              </span>
              {change === 'undone' ? (
                <span className="shrink-0 text-muted">in history only</span>
              ) : (
                <StatusMark status={change} />
              )}
            </li>
          ))}
          <More count={totalChanges - changes.length} />
        </ul>
      )}
      {uncommitted > 0 && (
        <p className={NOTE}>
          {countOf(uncommitted, 'uncommitted file stays', 'uncommitted files stay')} behind.
        </p>
      )}
    </>
  );
}

function More({ count }: { count: number }): ReactNode {
  return count > 0 && <li className="text-muted">and {count} more</li>;
}
