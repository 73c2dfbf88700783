import { Editor } from '@monaco-editor/react';
import { TextCursor } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { editorOptions, THEME } from '@/components/content/monaco/appearance';
import { monaco } from '@/components/content/monaco/monaco';
import { useCommands } from '@/components/platform/commands';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import { activeTab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Loading } from '@/components/ui/spinner';
import { useMedia } from '@/components/ui/use-media';
import { MAX_SELECTION_CHARS, type Selection } from '@/lib/protocol/attachments';
import type { Problem } from '@/lib/protocol/diagnostics';
import { cutMiddle } from '@/lib/text/cut';
import { TabModels } from './tab-models';

/**
 * The one Monaco editor, which shows whichever tab is active. `problems` are of the text that is shown; without them,
 * the earlier marks stay.
 */
export function CodeView({ problems }: { problems?: Problem[] }): ReactNode {
  const { editor, readOnly } = useWorkspace();
  const [mounted, setMounted] = useState<monaco.editor.IStandaloneCodeEditor>();
  useEffect(() => {
    const model = mounted?.getModel();
    if (model && problems) markProblems(model, problems);
  }, [mounted, problems]);
  useCommands(() =>
    (mounted?.getModel() ? mounted.getSupportedActions() : []).map((action) => ({
      label: `Editor: ${action.label}`,
      icon: TextCursor,
      onSelect() {
        mounted?.focus();
        void action.run();
      },
    })),
  );
  const narrow = useMedia('(max-width: 40rem)');
  const options = useMemo(
    (): monaco.editor.IEditorOptions => ({
      ...editorOptions,
      wordWrap: narrow ? 'on' : 'off',
      readOnly,
      readOnlyMessage: { value: 'You can read this session, but not change its files.' },
    }),
    [narrow, readOnly],
  );
  const attach = (view: monaco.editor.IStandaloneCodeEditor): void => {
    view.getModel()?.dispose();
    trackSelection(view, editor);
    const models = new TabModels(view, editor);
    view.onDidDispose(() => models.dispose());
    setMounted(view);
  };
  return <Editor theme={THEME} options={options} loading={<Loading label="Opening…" />} onMount={attach} />;
}

const OWNER = 'language-server';

/** Monaco moves the marks along with later typing. */
function markProblems(model: monaco.editor.ITextModel, problems: Problem[]): void {
  // Monaco finds syntax errors in TypeScript by itself.
  const own = monaco.editor.getModelMarkers({ resource: model.uri }).filter(({ owner }) => owner !== OWNER);
  const markers = problems
    .filter(
      ({ line, code }) => !own.some((marker) => marker.startLineNumber === line && marker.code === code),
    )
    .map(({ severity, line, column, endLine, endColumn, message, code }) => ({
      severity: severity === 'error' ? monaco.MarkerSeverity.Error : monaco.MarkerSeverity.Warning,
      startLineNumber: line,
      startColumn: column,
      endLineNumber: endLine,
      endColumn,
      message,
      code,
    }));
  monaco.editor.setModelMarkers(model, OWNER, markers);
}

/** Monaco's names for moves that no person made: the text changed, or another tab is shown. */
const INCIDENTAL = ['modelChange', 'model', 'restoreState'];

/** Only the person changes what is attached, so it outlasts an agent's edit and the tab that the edit opens. */
function trackSelection(view: monaco.editor.ICodeEditor, files: OpenFiles): void {
  const read = (): Selection | undefined => {
    const range = view.getSelection();
    const path = activeTab(files.store.getState())?.path;
    const text = range && view.getModel()?.getValueInRange(range);
    if (!range || path === undefined || !text?.trim()) return undefined;
    // Whole lines end at the start of the next one.
    const last = range.endLineNumber - (range.endColumn === 1 ? 1 : 0);
    return {
      path,
      lines: { first: range.startLineNumber, last },
      text: cutMiddle(text, MAX_SELECTION_CHARS),
    };
  };
  view.onDidChangeCursorSelection(({ source }) => {
    if (!INCIDENTAL.includes(source)) files.selection.setState({ selection: read() });
  });
}
