import { z } from 'zod';
import { editFields, editFile, previewEdits } from './file-change';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const edit = defineTool({
  name: 'Edit',
  description:
    "Replace text in a file that you have opened with Read; a part of it is enough, but Grep does not count. old_string must match exactly, whitespace included, without Read's line numbers. It must occur once, so include just enough around it to be unique, or set replace_all. Both strings are literal. Encoding and line endings are kept for you. There is no need to read the file again afterwards.",
  input: lenientObject({ file_path: z.string(), ...editFields }),
  readOnly: false,
  short: {
    description: 'Replace one piece of text in a file. Read the file first.',
    fields: {
      file_path: 'Relative path of the file',
      old_string: 'The exact text to replace, without line numbers. It must occur once in the file',
      new_string: 'The text to put in its place',
    },
  },
  touches: ({ file_path }) => ({ writes: file_path }),
  preview: (input, context) => previewEdits([input], context),
  run: (input, context) => editFile([input], context),
});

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
