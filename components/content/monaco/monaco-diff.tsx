// Importing this loads Monaco. Other code uses `diff-editor.tsx`.
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { editorOptions, THEME } from './appearance';
import { monaco } from './monaco';
import { createModel, editsTo } from './text-models';

export type DiffView = monaco.editor.IStandaloneDiffEditor;

export type DiffProps = {
  /** Chooses the language. */
  path: string;
  before: string;
  after: string;
  /** By default side by side, and inline where there is no room. */
  options?: monaco.editor.IDiffEditorConstructionOptions;
  /** What else is drawn in the editor, once it stands. */
  children?: (view: DiffView) => ReactNode;
};

const diffOptions = {
  ...editorOptions,
  readOnly: true,
  automaticLayout: true,
  // A change of indentation is a change.
  ignoreTrimWhitespace: false,
  lineDecorationsWidth: 18,
  occurrencesHighlight: 'off',
  renderOverviewRuler: false,
  renderGutterMenu: false,
  renderMarginRevertIcon: false,
  renderSideBySideInlineBreakpoint: 640,
} satisfies monaco.editor.IDiffEditorConstructionOptions;

function setText(model: monaco.editor.ITextModel | undefined, text: string): void {
  const edits = model ? editsTo(model, text) : [];
  if (edits.length > 0) model?.applyEdits(edits);
}

/** A diff clears its editors' names at every change of its options. */
function keepNamed(editor: monaco.editor.ICodeEditor, ariaLabel: string): void {
  const name = (): void => {
    if (editor.getRawOptions().ariaLabel !== ariaLabel) editor.updateOptions({ ariaLabel });
  };
  name();
  editor.onDidChangeConfiguration(name);
}

export function MonacoDiff({ path, before, after, options, children }: DiffProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<DiffView>();

  const create = useEffectEvent((parent: HTMLElement): DiffView => {
    const created = monaco.editor.createDiffEditor(parent, { ...diffOptions, ...options, theme: THEME });
    created.setModel({ original: createModel(path, before), modified: createModel(path, after) });
    keepNamed(created.getOriginalEditor(), `${path}, before`);
    keepNamed(created.getModifiedEditor(), `${path}, after`);
    created.revealFirstDiff();
    created.handleInitialized();
    return created;
  });
  useEffect(() => {
    const created = frame.current ? create(frame.current) : undefined;
    setView(created);
    return () => {
      // Monaco reports an error if a model goes while a diff still shows it.
      const shown = created?.getModel();
      created?.setModel(null);
      created?.dispose();
      shown?.original.dispose();
      shown?.modified.dispose();
    };
  }, [path]);

  useEffect(() => setText(view?.getModel()?.original, before), [view, before]);
  useEffect(() => setText(view?.getModel()?.modified, after), [view, after]);
  useEffect(() => view?.updateOptions(options ?? {}), [view, options]);

  return (
    <>
      <div
        ref={frame}
        className="h-full [&_.diagonal-fill]:bg-panel [&_.diagonal-fill]:bg-none! [&_.diff-unchanged-lines]:bg-transparent!"
      />
      {view && children?.(view)}
    </>
  );
}
