// Hunks and selections in a diff editor. It imports only Monaco's types, and so does not load it.
import type { editor, IRange } from 'monaco-editor';
import type { DiffView } from '@/components/content/monaco/monaco-diff';
import type { Hunk, LineSpan } from '@/lib/protocol/changes';
import { withoutHunks } from '@/lib/text/hunks';
import type { LineComment } from './comments';

export function editorOf(view: DiffView, side: LineComment['side']): editor.ICodeEditor {
  return side === 'before' ? view.getOriginalEditor() : view.getModifiedEditor();
}

/** Monaco gives an empty range as the line above it, with an end of 0. */
function spanOf(start: number, end: number): LineSpan {
  return end === 0 ? { start: start + 1, count: 0 } : { start, count: end - start + 1 };
}

/** Nothing while Monaco's hunks are still those of earlier texts: reverting one would hit the wrong lines. */
export function hunksOf(
  changes: editor.ILineChange[] | null,
  before: string,
  after: string,
): Hunk[] | undefined {
  const hunks = changes?.map((change) => ({
    before: spanOf(change.originalStartLineNumber, change.originalEndLineNumber),
    after: spanOf(change.modifiedStartLineNumber, change.modifiedEndLineNumber),
  }));
  return hunks && withoutHunks(before, after, hunks) === before ? hunks : undefined;
}

/** Where the cursor goes for a hunk. Lines that were removed at the very end have only a line above them. */
export function lineOf(view: DiffView, { after }: Hunk): number {
  return Math.min(after.start, view.getModifiedEditor().getModel()?.getLineCount() ?? 1);
}

/** In pixels from the top of the view. */
export function topOf(view: DiffView, hunk: Hunk): number {
  const side = hunk.before.count > 0 ? 'before' : 'after';
  const shown = editorOf(view, side);
  return shown.getTopForLineNumber(hunk[side].start) - shown.getScrollTop();
}

export function cursorLine(view: DiffView): number {
  return view.getModifiedEditor().getPosition()?.lineNumber ?? 1;
}

export function hunkAtCursor(view: DiffView, hunks: readonly Hunk[]): Hunk | undefined {
  const line = cursorLine(view);
  return hunks.find((hunk) => {
    const first = lineOf(view, hunk);
    return line >= first && line < first + Math.max(hunk.after.count, 1);
  });
}

export function goToLine(view: DiffView, lineNumber: number): void {
  view.getModifiedEditor().setPosition({ lineNumber, column: 1 });
  view.getModifiedEditor().revealLineInCenterIfOutsideViewport(lineNumber);
}

/** A selection that ends at the start of a line does not include that line. */
export function selectedLines(shown: editor.ICodeEditor): LineSpan {
  const { startLineNumber = 1, endLineNumber = 1, endColumn } = shown.getSelection() ?? {};
  const last = endColumn === 1 && endLineNumber > startLineNumber ? endLineNumber - 1 : endLineNumber;
  return { start: startLineNumber, count: last - startLineNumber + 1 };
}

const wholeLines = (first: number, last: number): IRange => ({
  startLineNumber: first,
  endLineNumber: last,
  startColumn: 1,
  endColumn: 1,
});

/** Colours every line as added or removed. Returns the function that stops it. */
export function tint(shown: editor.ICodeEditor, side: LineComment['side'], lines: number): () => void {
  const className = side === 'after' ? 'bg-success-soft' : 'bg-danger-soft';
  const options = { isWholeLine: true, className, marginClassName: className };
  const tinted = shown.createDecorationsCollection([{ range: wholeLines(1, lines), options }]);
  return () => tinted.clear();
}

const COMMENT_MARK = 'codicon codicon-add cursor-pointer rounded bg-accent-soft';

/** Shows a plus beside the line under the pointer. Returns the function that stops it. */
export function offerComments(shown: editor.ICodeEditor, onComment: (lines: LineSpan) => void): () => void {
  const mark = shown.createDecorationsCollection();
  const options = { glyphMarginClassName: COMMENT_MARK };
  const listeners = [
    shown.onMouseMove(({ target: { position } }) => {
      const line = position?.lineNumber;
      if (line === mark.getRange(0)?.startLineNumber) return;
      mark.set(line ? [{ range: wholeLines(line, line), options }] : []);
    }),
    shown.onMouseLeave(() => mark.clear()),
    shown.onMouseUp(({ target: { position, element } }) => {
      if (!position || !element?.matches('.codicon-add')) return;
      const selected = selectedLines(shown);
      const within =
        position.lineNumber >= selected.start && position.lineNumber < selected.start + selected.count;
      onComment(within ? selected : { start: position.lineNumber, count: 1 });
    }),
  ];
  return () => {
    for (const listener of listeners) listener.dispose();
  };
}
