import type { ReactNode } from 'react';
import { CommandName } from '@/components/features/chat';
import type { CommandSummary } from '@/lib/protocol/commands';

const KEYS = [
  ['@path', 'Attach a file or folder; add #L10-20 for some lines'],
  ['Shift+Enter', 'Start a new line'],
  ['Esc', 'Stop the turn'],
];

export function HelpOutput({ commands }: { commands: CommandSummary[] }): ReactNode {
  const entries = (ofRepository: boolean): ReactNode[] =>
    commands
      .filter(({ path }) => (path !== undefined) === ofRepository)
      .map((command) => (
        <Entry key={command.name} term={<CommandName command={command} />} meaning={command.description} />
      ));
  const groups = {
    Commands: entries(false),
    'From the repository': entries(true),
    'In the message box': KEYS.map(([key, meaning]) => (
      <Entry key={key} term={<kbd className="text-xs">{key}</kbd>} meaning={meaning} />
    )),
  };
  return Object.entries(groups).map(
    ([heading, rows]) =>
      rows.length > 0 && (
        <div key={heading} className="not-first:mt-2">
          <h3 className="text-xs font-medium text-muted">{heading}</h3>
          <dl className="mt-0.5 grid grid-cols-[minmax(0,9.5rem)_minmax(0,1fr)] items-baseline gap-x-3 gap-y-0.5">
            {rows}
          </dl>
        </div>
      ),
  );
}

function Entry({ term, meaning }: { term: ReactNode; meaning: ReactNode }): ReactNode {
  return (
    <>
      <dt className="wrap-anywhere">{term}</dt>
      <dd className="line-clamp-3 text-muted wrap-anywhere">{meaning}</dd>
    </>
  );
}
