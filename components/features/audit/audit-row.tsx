import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from '@/components/platform/link';
import { MODES, withModeNames } from '@/components/platform/modes';
import { apiQuery } from '@/components/platform/queries';
import { transcriptPath } from '@/components/platform/session/session-status';
import { Button } from '@/components/ui/button';
import { Spinner } from '@/components/ui/spinner';
import { TimeAgo } from '@/components/ui/time-ago';
import type { AuditCategory, AuditFilter, NamedAuditEntry, Responsible } from '@/lib/protocol/audit';
import { mode } from '@/lib/protocol/permissions';

export const CATEGORY_NAMES: Record<AuditCategory, string> = {
  decision: 'Decisions',
  plan: 'Plans',
  rules: 'Rules',
  people: 'People',
  'sign-in': 'Sign-ins',
  share: 'Shares',
  publish: 'Publishing',
  settings: 'Settings',
};

/** `role.changed` becomes "Role changed", and `maintainerOnly` "Maintainer only". */
export function inWords(name: string): string {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[._]/g, ' ')
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Who or what decided: a person, a hook, a rule or the mode. */
function deciderOf({ action, person, responsible, rule, layer, details }: NamedAuditEntry): string {
  // Its own person may only have approved a plan.
  if (action === 'mode.changed') return responsible?.person.name ?? '';
  if (person) return person.name;
  if (details?.by === 'hook') return 'Hook';
  if (details?.by === 'mode') {
    const known = mode.safeParse(details.mode).data;
    return `${known ? MODES[known].label : String(details.mode)} mode`;
  }
  return rule ? `${inWords(layer ?? '')} rule` : '';
}

/** Any other subject may be a command, which is shown as it was written. */
function subjectOf({ action, subject }: NamedAuditEntry): string {
  return /^(mode|switches)\./.test(action) ? withModeNames(subject) : subject;
}

function timeOf(at: string): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** Any detail as lines of text, whichever feature recorded it. */
function linesOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(linesOf);
  if (typeof value === 'boolean') return [value ? 'Yes' : 'No'];
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return Object.entries(value ?? {}).flatMap(([name, inner]) =>
    linesOf(inner).map((line) => `${inWords(name)}: ${line}`),
  );
}

export type ChangeFilter = (changes: Partial<Record<keyof AuditFilter, string | undefined>>) => void;

type Props = { entry: NamedAuditEntry; change: ChangeFilter };

export function AuditRow({ entry, change }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const { action, outcome, category, at, details } = entry;
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-x-2 px-3 py-1.5 text-left -outline-offset-2 hover:bg-hover max-md:flex-wrap"
      >
        <ChevronRight aria-hidden size={14} className={clsx('shrink-0 text-muted', open && 'rotate-90')} />
        <span
          className={clsx(
            'shrink-0 truncate font-medium max-md:flex-1 md:w-36',
            outcome === 'deny' && 'text-danger',
          )}
        >
          {typeof details?.tool === 'string' ? action.replace('call.', `${details.tool} `) : inWords(action)}
        </span>
        <span
          className={clsx(
            'min-w-0 truncate max-md:order-last max-md:basis-full max-md:pl-5.5 md:flex-1',
            category === 'decision' && 'font-mono text-xs',
          )}
        >
          {subjectOf(entry)}
        </span>
        <span className="max-w-40 truncate text-muted">{deciderOf(entry)}</span>
        <span className="text-right text-xs text-muted md:w-20">
          <TimeAgo at={at} />
        </span>
      </button>
      {open && <Details entry={entry} change={change} />}
    </li>
  );
}

function Details({ entry, change }: Props): ReactNode {
  const { person, rule, layer, projectId, sessionId, sessionTitle, outcome } = entry;
  const isDecision = entry.category === 'decision' && outcome !== undefined;
  const chosenByAnother = entry.action === 'mode.changed' && entry.responsible?.person.id !== person?.id;
  const others = Object.entries(entry.details ?? {}).filter(([name]) => !isDecision || name !== 'by');
  return (
    <dl className="grid gap-x-2 border-t bg-panel py-2.5 pr-3 pl-8.5 md:grid-cols-[9rem_minmax(0,1fr)] md:gap-y-1">
      <Fact name="Subject">
        <span className={clsx(isDecision && 'font-mono text-xs')}>{subjectOf(entry)}</span>
      </Fact>
      <Fact name="When">{timeOf(entry.at)}</Fact>
      {person && (
        <Fact name={isDecision ? 'Answered by' : chosenByAnother ? 'Plan approved by' : 'By'}>
          {person.name}
        </Fact>
      )}
      {rule && (
        <Fact name={isDecision && person ? 'Rule that asked' : 'Rule'}>
          <code className="text-xs">{rule}</code>{' '}
          {layer && <span className="text-muted">in the {layer} layer</span>}
        </Fact>
      )}
      {isDecision && person && rule && <AskingRule entry={entry} />}
      {((isDecision && !person) || chosenByAnother) && <Behind entry={entry} />}
      {others.map(([name, value]) => {
        const lines = linesOf(value).join('\n');
        const namesMode = entry.category === 'decision' && (name === 'mode' || name === 'before');
        const text = namesMode ? withModeNames(lines) : lines;
        return (
          text && (
            <Fact key={name} name={inWords(name)}>
              {text}
            </Fact>
          )
        );
      })}
      {projectId && <Fact name="Project">{entry.projectName ?? 'Deleted'}</Fact>}
      {entry.ownerName && <Fact name="Session's owner">{entry.ownerName}</Fact>}
      {sessionId && (
        <Fact name="Transcript">
          {sessionTitle === undefined ? (
            'The session was deleted'
          ) : (
            <Link href={transcriptPath(sessionId, entry.seq)} className="text-accent hover:underline">
              {sessionTitle || 'Untitled session'}
            </Link>
          )}{' '}
          <Button size="sm" className="ml-2" onClick={() => change({ sessionId })}>
            Only this session
          </Button>
        </Fact>
      )}
    </dl>
  );
}

const ACTS: Record<Responsible['act'], string> = {
  answered: 'Answered by',
  'added the rule': 'Rule added by',
  'trusted the rule': 'Rule trusted by',
  'trusted the hook': 'Hook trusted by',
  'chose the mode': 'Mode set by',
  'started the session': 'Mode set by',
};

function withoutPerson({ layer }: NamedAuditEntry): string {
  return layer === 'repository'
    ? "The repository's settings file; see its git history"
    : 'Nobody that the log names';
}

/** Who is behind a decision that no person gave. */
function Behind({ entry }: { entry: NamedAuditEntry }): ReactNode {
  if (!entry.responsible) return <Fact name="Set by">{withoutPerson(entry)}</Fact>;
  const { person, act, at } = entry.responsible;
  return <Fact name={ACTS[act]}>{`${person.name}, ${at ? timeOf(at) : 'when starting the session'}`}</Fact>;
}

function AskingRule({ entry }: { entry: NamedAuditEntry }): ReactNode {
  const { data, error } = useQuery(apiQuery('/audit/entries/{id}', { id: entry.id }));
  const { person, at } = data?.origin ?? {};
  const text = person && at ? `${person.name}, ${timeOf(at)}` : withoutPerson(entry);
  return <Fact name="Rule added by">{data ? text : (error?.message ?? <Spinner />)}</Fact>;
}

function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="text-muted max-md:text-xs max-md:not-first:mt-1.5">{name}</dt>
      <dd className="whitespace-pre-wrap wrap-anywhere">{children}</dd>
    </>
  );
}
