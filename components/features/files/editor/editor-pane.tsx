import { FileCode2 } from 'lucide-react';
import { Fragment, lazy, type ReactNode, Suspense, useState } from 'react';
import { useStore } from 'zustand';
import { DiffEditor } from '@/components/content/monaco/diff-editor';
import { hasStatus } from '@/components/platform/api';
import { COMMANDS_KEYS, GO_TO_FILE_KEYS, keysLabel } from '@/components/platform/keys';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import { activeTab, isDirty, renderingOf, type Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { EmptyState } from '@/components/ui/empty-state';
import { Fallible } from '@/components/ui/fallible';
import { Loading } from '@/components/ui/spinner';
import { ProblemCount, useDiagnostics } from './diagnostics';
import { ImageView, MarkdownView, SvgView } from './previews';
import { TabBar, TabStrip, useTabCommands } from './tab-bar';
import { TabBanner, TabPlaceholder, UnsavedDialog } from './tab-notices';

// Monaco is most of the app's weight, so it loads with the first file that is shown as text.
const CodeView = lazy(async () => ({ default: (await import('./code-view')).CodeView }));

function NoFile(): ReactNode {
  const keys = { 'Go to a file': GO_TO_FILE_KEYS, 'Run a command': COMMANDS_KEYS };
  return (
    <EmptyState icon={FileCode2} title="No file open">
      Pick one from the files. What the agent edits opens here as it works.
      <dl className="mx-auto mt-4 grid w-fit grid-cols-[auto_auto] gap-x-6 gap-y-1.5 text-left text-xs pointer-coarse:hidden">
        {Object.entries(keys).map(([action, pressed]) => (
          <Fragment key={action}>
            <dt>{action}</dt>
            <dd>
              <kbd className="rounded border bg-panel px-1.5 py-0.5 font-sans">{keysLabel(pressed)}</kbd>
            </dd>
          </Fragment>
        ))}
      </dl>
    </EmptyState>
  );
}

/** What lies over the code, if the tab is not to be seen as text. */
function coverOf(editor: OpenFiles, tab: Tab): ReactNode {
  const { id, path, document, rendered } = tab;
  const rendering = renderingOf(path);
  if (rendering === 'image' && !hasStatus(tab.loadError, 404)) return <ImageView key={id} path={path} />;
  if (!document) return <TabPlaceholder editor={editor} tab={tab} />;
  if (rendered && rendering === 'svg') return <SvgView key={id} path={path} text={document.text} />;
  if (rendered && rendering === 'markdown') return <MarkdownView key={id} path={path} text={document.text} />;
  return undefined;
}

export function EditorPane(): ReactNode {
  const { editor, readOnly } = useWorkspace();
  const state = useStore(editor.store);
  const [closingId, setClosingId] = useState<number>();
  const [comparedHash, setComparedHash] = useState<string>();
  const [hadCode, setHadCode] = useState(false);
  const close = (target: Tab): void =>
    isDirty(target.document) ? setClosingId(target.id) : editor.close(target.id);
  useTabCommands({ onClose: close, onConflict: ({ document }) => setComparedHash(document?.theirs?.hash) });

  const tab = activeTab(state);
  const diagnostics = useDiagnostics(tab);
  if (!tab) {
    return (
      <section aria-label="Editor" className="h-full">
        <NoFile />
      </section>
    );
  }

  const { document } = tab;
  const cover = coverOf(editor, tab);
  if (!cover && !hadCode) setHadCode(true);
  const checked = !isDirty(document) && diagnostics.data?.hash === document?.base.hash;
  const closing = state.tabs.find(({ id }) => id === closingId);
  const compared = document?.theirs?.hash === comparedHash ? document?.theirs : undefined;
  const compare = (): void => setComparedHash(compared ? undefined : document?.theirs?.hash);

  return (
    <section aria-label="Editor" className="flex h-full flex-col">
      <div className="flex h-9 shrink-0 border-b bg-panel">
        <TabStrip editor={editor} tabs={state.tabs} active={tab} onClose={close} />
      </div>
      <TabBar tab={tab}>
        <ProblemCount
          diagnostics={diagnostics}
          onShow={(line) => void editor.open(tab.path, { line, focus: true })}
        />
      </TabBar>
      <TabBanner editor={editor} tab={tab} comparing={Boolean(compared)} onCompare={compare} />
      <div className="relative min-h-0 flex-1">
        <Fallible what="editor">
          <div inert={Boolean(cover ?? compared)} className="absolute inset-0 inert:opacity-0">
            <Suspense fallback={<Loading label="Opening…" />}>
              {hadCode && (
                <CodeView
                  editor={editor}
                  readOnly={readOnly}
                  problems={checked ? diagnostics.data?.problems : undefined}
                />
              )}
            </Suspense>
          </div>
          {document && compared && (
            <div className="absolute inset-0">
              <DiffEditor path={tab.path} before={compared.text} after={document.text} />
            </div>
          )}
        </Fallible>
        {cover && !compared && (
          <div className="absolute inset-0 bg-canvas">
            <Fallible key={tab.id} what="file">
              {cover}
            </Fallible>
          </div>
        )}
      </div>
      {closing && <UnsavedDialog editor={editor} tab={closing} onClose={() => setClosingId(undefined)} />}
    </section>
  );
}
