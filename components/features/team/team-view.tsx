import { ListTodo, type LucideIcon, Mail } from 'lucide-react';
import { isValidElement, type ReactElement, type ReactNode } from 'react';
import { useStore } from 'zustand';
import { useCalled } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { formatCost } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { useIsWide } from '@/components/ui/use-media';
import { ViewFrame } from '@/components/ui/view-frame';
import { addUsage } from '@/lib/protocol/content';
import type { Task, TeamState } from '@/lib/protocol/team';
import { BoardPage } from './board-page';
import { MailPage } from './mail-page';
import { useTasks, useTeam } from './queries';
import { progressOf } from './tasks';
import { TeammatePage, TeammateStatus } from './teammate-page';

const BOARD = <BoardPage key="team-board" />;
const MAIL = <MailPage key="team-mail" />;

export default function TeamView(): ReactNode {
  const { layout } = useWorkspace();
  const team = useTeam();
  const tasks = useTasks().data ?? [];
  const { done, all } = progressOf(tasks);
  const wide = useIsWide();
  useCalled('team', () => wide && !layout.store.getState().cover && layout.coverEditor(BOARD));

  return (
    <ViewFrame name="Team">
      <div className="min-h-0 flex-1 overflow-y-auto p-1.5">
        <Opener page={BOARD}>
          <Line icon={ListTodo} label="Board" note={all > 0 ? `${done} of ${all} done` : ''} />
        </Opener>
        <Opener page={MAIL}>
          <Line icon={Mail} label="Mail" />
        </Opener>
        <Loaded query={team} what="teammates">
          {(state) => <Teammates state={state} tasks={tasks} />}
        </Loaded>
      </div>
    </ViewFrame>
  );
}

function Teammates({ state, tasks }: { state: TeamState; tasks: Task[] }): ReactNode {
  const { paused, leadUsage, teammates } = state;
  const total = teammates.reduce((sum, { usage }) => addUsage(sum, usage), leadUsage);
  const presentFirst = teammates.toSorted(
    (a, b) => Number(Boolean(a.shutDown)) - Number(Boolean(b.shutDown)),
  );
  return (
    <>
      {paused && (
        <Banner className="mt-2 text-xs">
          The team is stopped. A message to any of its agents lets it go on.
        </Banner>
      )}
      <h3 className="mt-3 mb-1 px-2 text-xs font-medium text-muted">Teammates</h3>
      {teammates.length === 0 && (
        <p className="px-2 text-muted">None yet. The lead starts them when a job falls into parts.</p>
      )}
      <ul aria-label="Teammates">
        {presentFirst.map((teammate) => {
          const { id, name, role, taskId, usage } = teammate;
          const task = tasks.find((each) => each.id === taskId);
          return (
            <li key={id}>
              <Opener page={<TeammatePage key={id} id={id} name={name} />}>
                <span className="flex items-center justify-between gap-2">
                  <span className="truncate font-medium">{name}</span> <TeammateStatus teammate={teammate} />
                </span>{' '}
                <span className="flex justify-between gap-2 text-xs text-muted">
                  <span className="truncate">{task ? `#${task.id} ${task.subject}` : role}</span>{' '}
                  <span className="shrink-0 tabular-nums">{formatCost(usage)}</span>
                </span>
              </Opener>
            </li>
          );
        })}
      </ul>
      <dl className="mx-2 mt-2 grid grid-cols-[1fr_auto] gap-y-0.5 border-t pt-2 text-xs text-muted tabular-nums">
        <dt>The lead</dt>
        <dd className="text-right">{formatCost(leadUsage)}</dd>
        <dt>The whole team</dt>
        <dd className="text-right text-ink">{formatCost(total)}</dd>
      </dl>
    </>
  );
}

function Opener({ page, children }: { page: ReactElement; children: ReactNode }): ReactNode {
  const { layout } = useWorkspace();
  const open = useStore(layout.store, ({ cover }) => isValidElement(cover) && cover.key === page.key);
  return (
    <button
      type="button"
      aria-current={open ? 'page' : undefined}
      className="block w-full rounded-md px-2 py-1 text-left -outline-offset-2 hover:bg-hover aria-[current]:bg-accent-soft pointer-coarse:py-2"
      onClick={() => layout.coverEditor(page)}
    >
      {children}
    </button>
  );
}

function Line({ icon: Icon, label, note }: { icon: LucideIcon; label: string; note?: string }): ReactNode {
  return (
    <span className="flex items-center gap-2">
      <Icon aria-hidden size={14} className="shrink-0 text-muted" />
      {label} <span className="ml-auto text-xs text-muted tabular-nums">{note}</span>
    </span>
  );
}
