import { nameOf } from '@/components/platform/workspace/workspace-paths';
import { monaco } from './monaco';
import { editsBetween } from './text-edits';

let made = 0;

/** The file's name chooses the language. */
export function createModel(path: string, text: string): monaco.editor.ITextModel {
  const model = monaco.editor.createModel(text, undefined, monaco.Uri.file(`/${++made}/${nameOf(path)}`));
  model.setEOL(monaco.editor.EndOfLineSequence.LF);
  return model;
}

/** The edits that give a model this text. They touch only the lines that differ, so a reader keeps their place. */
export function editsTo(model: monaco.editor.ITextModel, text: string): monaco.editor.ISingleEditOperation[] {
  return editsBetween(model.getValue(), text).map((edit) => ({
    range: monaco.Range.fromPositions(model.getPositionAt(edit.start), model.getPositionAt(edit.end)),
    text: edit.text,
  }));
}
