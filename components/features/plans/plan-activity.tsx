import { Bot, Check, type LucideIcon, MessageSquare, Pencil, Undo2, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { MODES } from '@/components/platform/modes';
import { TimeAgo } from '@/components/ui/time-ago';
import type { PlanState } from '@/lib/protocol/plans';
import { nameLines } from './passages';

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
    ...versions.map(({ editor, nextMode, modeOnly, ...place }) => {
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

type Props = { plan: PlanState; onShow: ((version: number) => void) | undefined };

export function PlanActivity({ plan, onShow }: Props): ReactNode {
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
