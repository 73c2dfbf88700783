import { z } from 'zod';
import { editFields, editFile, previewEdits } from './file-change';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const multiEdit = defineTool({
  name: 'MultiEdit',
  description:
    "Make several edits to one file, by Edit's rules. They apply in order, each to the result of the last. If one fails, none is made.",
  input: lenientObject({ file_path: z.string(), edits: z.array(lenientObject(editFields)).min(1) }),
  readOnly: false,
  touches: ({ file_path }) => ({ writes: file_path }),
  preview: ({ edits }, context) => previewEdits(edits, context),
  run: ({ edits }, context) => editFile(edits, context),
});
