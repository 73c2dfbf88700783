import { BookOpen, FlaskConical, SearchCode } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react';
import {
  createDisclosures,
  DisclosuresContext,
  type OpenFile,
  OpenFileContext,
} from '@/components/content/contexts';
import { Slot, useFeatures } from '@/components/platform/feature';
import { useOutbox, useSession, useSessionClient } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import type { SessionView } from '@/components/platform/session/session-view';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { isComposing } from '@/components/ui/composing';
import { Loading } from '@/components/ui/spinner';
import { toastError } from '@/components/ui/toast';
import { useListener } from '@/components/ui/use-listener';
import { useFileDrop } from './attachments/attachments';
import { Composer } from './composer';
import { TodoPanel } from './todos';
import { TranscriptList } from './transcript-list';

export function Chat(): ReactNode {
  const { openFile } = useWorkspace();
  const onOpenFile: OpenFile = useCallback(
    (path, line) => openFile(path, { preview: true, line }),
    [openFile],
  );
  const client = useSessionClient();
  const [disclosures] = useState(createDisclosures);
  const pane = useRef<HTMLElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const content = useSession(contentOf);
  const sending = useOutbox(({ messages }) => messages.length > 0);
  const inTurn = useSession(({ state }) => state?.status === 'running' || state?.status === 'waiting');
  const archived = useSession((view) => Boolean(view.state?.archivedAt));
  const onlyReads = useSessionRights()?.drive === false || archived;
  const mayStop = inTurn && !onlyReads;

  const attach = (files: File[]): void => {
    if (!onlyReads) client.outbox.images.add(files);
    offerInput(input.current);
  };
  const dropping = useFileDrop(pane, attach) && !onlyReads;

  const stop = (): void => {
    client.interrupt().catch(toastError);
    input.current?.focus();
  };
  const choose = (text: string): void => {
    const { draft } = client.outbox.store.getState();
    client.outbox.setDraft(draft.trim() ? `${draft}\n${text}` : text);
    input.current?.focus();
  };

  // A card that goes takes the focus with it, unless the person has moved on meanwhile.
  const afterAnswer = (): void => {
    const focused = document.activeElement;
    if (focused === document.body || pane.current?.querySelector('[role=log]')?.contains(focused))
      offerInput(input.current);
  };

  // In the editor, a menu or a dialog, Escape has a meaning of its own.
  useListener('keydown', (event) => {
    const here = event.target instanceof Node && pane.current?.contains(event.target);
    const spent = event.defaultPrevented || event.repeat || isComposing(event);
    if (event.key === 'Escape' && here && mayStop && !spent) stop();
  });
  useEffect(() => offerInput(input.current), []);

  return (
    <OpenFileContext value={onOpenFile}>
      <DisclosuresContext value={disclosures}>
        <section
          ref={pane}
          aria-label="Chat"
          tabIndex={-1}
          className="relative flex h-full min-h-0 min-w-0 flex-col bg-canvas outline-none"
        >
          {content === 'loading' ? (
            <div className="min-h-0 flex-1">
              <Loading label="Opening the conversation" />
            </div>
          ) : content === 'nothing' && !sending && !onlyReads ? (
            <Welcome onChoose={choose} />
          ) : (
            <AroundRows>
              <TranscriptList onAnswered={afterAnswer} />
            </AroundRows>
          )}
          <div className="mx-auto flex w-full max-w-3xl flex-col gap-1.5 px-4 pb-2">
            <ConnectionBanner />
            <Slot name="aboveComposer" props={{}} />
            <TodoPanel />
            <Composer
              input={input}
              onFiles={attach}
              onlyReads={onlyReads}
              onStop={mayStop ? stop : undefined}
            />
            <div className="h-4">
              <Slot name="belowComposer" props={{}} />
            </div>
          </div>
          {dropping && (
            <p className="pointer-events-none absolute inset-2 flex items-center justify-center rounded-lg border border-dashed border-accent bg-accent-soft/90 font-medium text-accent">
              Drop images to attach them
            </p>
          )}
        </section>
      </DisclosuresContext>
    </OpenFileContext>
  );
}

function AroundRows({ children }: { children: ReactNode }): ReactNode {
  return useFeatures().reduceRight(
    (inside, { AroundRows: Around }) => (Around ? <Around>{inside}</Around> : inside),
    children,
  );
}

/** On a touch screen the keyboard would cover the transcript. */
function offerInput(input: HTMLTextAreaElement | null): void {
  if (matchMedia('(pointer: fine)').matches) input?.focus();
}

function contentOf({ state, connection, transcript, earlier }: SessionView): 'loading' | 'nothing' | 'rows' {
  if (!state) return connection === 'gone' ? 'rows' : 'loading';
  const untouched =
    transcript.items.every(({ kind }) => kind === 'stance') &&
    earlier === 'none' &&
    state.queued.length === 0;
  return untouched && state.status === 'idle' ? 'nothing' : 'rows';
}

const OPENERS = [
  { Icon: BookOpen, text: 'Explain how this project is laid out' },
  { Icon: FlaskConical, text: 'Run the tests and fix what fails' },
  { Icon: SearchCode, text: 'Review the latest commit for bugs' },
];

function Welcome({ onChoose }: { onChoose: (text: string) => void }): ReactNode {
  const branch = useSession((view) => view.state?.branch);
  return (
    <div className="flex min-h-0 flex-1 overflow-y-auto p-6">
      <div className="m-auto w-full max-w-xs">
        <h2 className="text-lg font-semibold">What should the agent do?</h2>
        <p className="mt-1 text-muted">
          It reads, edits and runs code in this session’s sandbox, on the branch{' '}
          <code className="text-xs text-ink wrap-anywhere">{branch}</code>.
        </p>
        <div className="mt-4 flex flex-col gap-1.5">
          {OPENERS.map(({ Icon, text }) => (
            <button
              key={text}
              type="button"
              className="flex items-center gap-2 rounded-md border px-2.5 py-1.5 text-left hover:bg-hover"
              onClick={() => onChoose(text)}
            >
              <Icon aria-hidden size={14} className="shrink-0 text-muted" />
              {text}
            </button>
          ))}
        </div>
        <p className="mt-4 text-xs text-muted pointer-coarse:hidden">
          Enter sends · Shift+Enter adds a line · Esc stops
        </p>
      </div>
    </div>
  );
}

export function ConnectionBanner(): ReactNode {
  const connection = useSession((view) => view.connection);
  const problem = useSession((view) => view.problem);
  if (connection === 'gone') {
    return <Banner tone="danger">This session was deleted, or you no longer have access to it.</Banner>;
  }
  if (connection === 'live' || (connection === 'connecting' && !problem)) return null;
  return (
    <Banner tone="warning" busy>
      {connection === 'connecting' ? 'Connecting…' : 'Reconnecting…'}{' '}
      <span className="text-muted">{problem}</span>
    </Banner>
  );
}
