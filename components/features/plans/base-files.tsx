import { useQuery } from '@tanstack/react-query';
import { File, Folder } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { CodeBlock } from '@/components/content/code-block';
import { apiQuery } from '@/components/platform/queries';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { BaseEntry } from '@/lib/protocol/plans';

/** For the reviewers of a private session. */
export function BaseFiles({ sessionId }: { sessionId: string }): ReactNode {
  const [names, setNames] = useState<string[]>([]);
  const query = useQuery(
    apiQuery('/sessions/{id}/plan/base', { id: sessionId, query: { path: names.join('/') } }),
  );
  return (
    <Section title="Files" description="The commit that the session started from. Its workspace is private.">
      <nav aria-label="Path" className="flex flex-wrap gap-1 border-b bg-panel px-3 py-2 text-muted">
        {['Repository', ...names].map((name, depth) => (
          <span key={names.slice(0, depth).join('/')} className="wrap-anywhere">
            {depth > 0 && '/ '}
            <button
              type="button"
              className="rounded-sm text-accent hover:underline"
              onClick={() => setNames(names.slice(0, depth))}
            >
              {name}
            </button>
          </span>
        ))}
      </nav>
      <Loaded query={query} what="files">
        {(entry) => (
          <Content entry={entry} name={names.at(-1) ?? ''} onOpen={(name) => setNames([...names, name])} />
        )}
      </Loaded>
    </Section>
  );
}

type ContentProps = { entry: BaseEntry; name: string; onOpen: (name: string) => void };

function Content({ entry, name, onOpen }: ContentProps): ReactNode {
  if (entry.kind === 'file') {
    if (entry.text === null)
      return <p className="px-3 py-2 text-muted">This file is too large to show, or is not text.</p>;
    return (
      <div className="p-2">
        <CodeBlock code={entry.text} language={name.slice(name.lastIndexOf('.') + 1)} />
      </div>
    );
  }
  if (entry.entries.length === 0) return <p className="px-3 py-2 text-muted">There are no files here.</p>;
  return (
    <ul className="py-1">
      {entry.entries.map(({ name: inner, folder }) => {
        const Icon = folder ? Folder : File;
        return (
          <li key={inner}>
            <button
              type="button"
              className="flex w-full items-center gap-2 px-3 py-1 text-left -outline-offset-2 hover:bg-hover"
              onClick={() => onOpen(inner)}
            >
              <Icon aria-hidden size={14} className="shrink-0 text-muted" />
              <span className="min-w-0 wrap-anywhere">{inner}</span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}
