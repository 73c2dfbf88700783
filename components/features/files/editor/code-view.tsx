import { Editor } from '@monaco-editor/react';
import { TextCursor } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { editorOptions, THEME } from '@/components/content/monaco/appearance';
import type { monaco } from '@/components/content/monaco/monaco';
import { useCommands } from '@/components/platform/commands';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import { Loading } from '@/components/ui/spinner';
import { useMedia } from '@/components/ui/use-media';
import type { Problem } from '@/lib/protocol/diagnostics';
import { markProblems } from './markers';
import { trackSelection } from './selection';
import { TabModels } from './tab-models';

type Props = {
  editor: OpenFiles;
  readOnly: boolean;
  /** Of the text that is shown. Without them, the earlier marks stay. */
  problems?: Problem[];
};

/** The one Monaco editor, which shows whichever tab is active. */
export function CodeView({ editor, readOnly, problems }: Props): ReactNode {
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
