import type { monaco } from '@/components/content/monaco/monaco';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import { activeTab } from '@/components/platform/workspace/tab';
import { MAX_SELECTION_CHARS, type Selection } from '@/lib/protocol/attachments';
import { cutMiddle } from '@/lib/text/cut';

/** Monaco's names for moves that no person made: the text changed, or another tab is shown. */
const INCIDENTAL = ['modelChange', 'model', 'restoreState'];

/** Only the person changes what is attached, so it outlasts an agent's edit and the tab that the edit opens. */
export function trackSelection(view: monaco.editor.ICodeEditor, files: OpenFiles): void {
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
