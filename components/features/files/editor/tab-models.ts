import { monaco } from '@/components/content/monaco/monaco';
import { createModel, editsTo } from '@/components/content/monaco/text-models';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import { activeTab, type EditorState, type Reveal, type Tab } from '@/components/platform/workspace/tab';
import { nameOf } from '@/components/platform/workspace/workspace-paths';

type Model = monaco.editor.ITextModel;
/** `text` is what the store was last known to hold. */
type Entry = { model: Model; kind: string; text: string; view?: monaco.editor.ICodeEditorViewState | null };

/** As long as the `changed-line` animation. */
const HIGHLIGHT_MS = 2500;

/** What Monaco tells a file's language from: the extension, or else the name. */
function kindOf(path: string): string {
  const name = nameOf(path);
  return name.slice(Math.max(0, name.lastIndexOf('.')));
}

function highlight(model: Model, ranges: monaco.IRange[]): void {
  const options = { isWholeLine: true, className: 'changed-line' };
  const ids = model.deltaDecorations(
    [],
    ranges.map((range) => ({ range, options })),
  );
  setTimeout(() => model.isDisposed() || model.deltaDecorations(ids, []), HIGHLIGHT_MS);
}

/** Changes only the lines that differ, as one step that can be undone. */
function replaceText(model: Model, text: string): void {
  let written: monaco.Range[] = [];
  model.pushStackElement();
  model.pushEditOperations(null, editsTo(model, text), (inverse) => {
    written = inverse.map(({ range }) => range);
    return null;
  });
  model.pushStackElement();
  const withoutLastBreak = (range: monaco.Range): monaco.Range =>
    range.endColumn === 1 && !range.isEmpty() ? range.setEndPosition(range.endLineNumber - 1, 1) : range;
  highlight(model, written.map(withoutLastBreak));
}

/**
 * Keeps a Monaco model per tab, and the editor on the active one. Text passes both ways synchronously, not through
 * React: a key pressed between a change and the next render would be applied to text that is out of date.
 */
export class TabModels {
  readonly #editor: monaco.editor.ICodeEditor;
  readonly #files: OpenFiles;
  readonly #entries = new Map<number, Entry>();
  readonly #unsubscribe: () => void;
  #shown: Entry | undefined;
  #replacing = false;

  constructor(editor: monaco.editor.ICodeEditor, files: OpenFiles) {
    this.#editor = editor;
    this.#files = files;
    this.#unsubscribe = files.store.subscribe(() => this.#sync(files.store.getState()));
    this.#sync(files.store.getState());
  }

  dispose(): void {
    this.#unsubscribe();
    for (const { model } of this.#entries.values()) model.dispose();
  }

  #sync(state: EditorState): void {
    for (const [id, entry] of this.#entries) {
      const tab = state.tabs.find((candidate) => candidate.id === id);
      if (tab?.document && kindOf(tab.path) === entry.kind) {
        this.#setText(entry, tab.document.text);
      } else {
        this.#entries.delete(id);
        entry.model.dispose();
      }
    }
    const tab = activeTab(state);
    this.#show(tab && (this.#entries.get(tab.id) ?? this.#create(tab)));
    if (this.#shown && state.reveal && state.reveal.tabId === tab?.id)
      this.#reveal(this.#shown, tab.path, state.reveal);
  }

  #create({ id, path, document }: Tab): Entry | undefined {
    if (!document) return undefined;
    const model = createModel(path, document.text);
    const entry = { model, kind: kindOf(path), text: document.text };
    model.onDidChangeContent(() => {
      if (this.#replacing) return;
      entry.text = model.getValue();
      this.#files.type(id, entry.text);
    });
    this.#entries.set(id, entry);
    return entry;
  }

  #setText(entry: Entry, text: string): void {
    if (entry.text === text) return;
    entry.text = text;
    this.#replacing = true;
    try {
      replaceText(entry.model, text);
    } finally {
      this.#replacing = false;
    }
  }

  #show(entry: Entry | undefined): void {
    if (entry === this.#shown) return;
    if (this.#shown) this.#shown.view = this.#editor.saveViewState();
    this.#shown = entry;
    this.#editor.setModel(entry?.model ?? null);
    if (entry?.view) this.#editor.restoreViewState(entry.view);
    // Left alone, Monaco colours the text only once the browser is idle, which a streaming chat can put off.
    const languageLoaded = entry && monaco.editor.colorize('', entry.model.getLanguageId(), {});
    void languageLoaded?.then(() => this.#editor.handleInitialized?.());
  }

  #reveal({ model }: Entry, path: string, { line, column, focus }: Reveal): void {
    this.#files.store.setState({ reveal: undefined });
    // After the render that uncovers the editor: hidden, it has no height and takes no focus.
    requestAnimationFrame(() => {
      if (this.#editor.getModel() !== model) return;
      this.#editor.layout();
      if (line !== undefined) {
        const position = model.validatePosition({ lineNumber: line, column: column ?? 1 });
        this.#editor.revealPositionInCenterIfOutsideViewport(position);
        highlight(model, [monaco.Range.fromPositions(position)]);
        if (focus || column) this.#editor.setPosition(position);
      }
      const { typeAhead } = this.#files;
      if (focus || typeAhead.awaited === path) this.#editor.focus();
      for (const { command, text } of typeAhead.take(path))
        this.#editor.trigger('keyboard', command, { text });
    });
  }
}
