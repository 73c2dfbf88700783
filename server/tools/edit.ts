import { z } from 'zod';
import { editText, type TextChange } from '@/lib/executor/text';
import type { ToolDetails } from '@/lib/protocol/tool-details';
import { advised, suggestFiles, unlessUnread } from './advice';
import { lenientObject } from './lenient';
import { defineTool, type Preview, type ToolContext, type ToolResult } from './tool';
import { plural, withNotes } from './wording';

// What the tools that change files share.

const editFields = {
  old_string: z.string(),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
};
type Edit = z.infer<z.ZodObject<typeof editFields>>;

export const CHANGE_ADVICE = {
  stale: 'Nothing was changed. Read it again, then redo your change on what it holds now.',
  too_large: 'Change it with Bash instead.',
};

/** Waits for a change to a part of a file, and says what to do if it fails. */
export function advisedEdit<Output>(work: Promise<Output>, context: ToolContext): Promise<Output> {
  const unread =
    `Nothing was changed in ${context.path}. You have not read it, and Grep and Bash do not count. ` +
    'Read it first: a few lines are enough. ' +
    `Call Read with ${JSON.stringify({ file_path: context.path })}, then edit again.`;
  return advised(unlessUnread(work, unread), { ...CHANGE_ADVICE, not_found: () => suggestFiles(context) });
}

async function editFile(edits: Edit[], context: ToolContext): Promise<ToolResult> {
  const { path, seen, unseen } = context;
  const change = await sendEdits(edits, context, { dryRun: false });
  const { hash, created, baseHash, replacements } = change;
  const overtaken = !created && baseHash !== seen.get(path);
  const { content, details } = changeResult(path, change, `Made ${plural(replacements, 'replacement')} in`);
  const allInView = created || (!overtaken && unseen.length === 0);
  return {
    content: withNotes(content, overtaken && 'The file has other changes that you have not read.'),
    details,
    seen: { path, hash, unseen: allInView ? [] : undefined, edited: !created },
  };
}

async function previewEdits(edits: Edit[], context: ToolContext): Promise<Preview> {
  const { diff, baseHash } = await sendEdits(edits, context, { dryRun: true });
  return { diff, baseHash };
}

function sendEdits(
  edits: Edit[],
  context: ToolContext,
  { dryRun }: { dryRun: boolean },
): Promise<z.infer<typeof editText.output>> {
  const { sandbox, path, seen, approved, signal } = context;
  const input = {
    path,
    dryRun,
    // An approved edit makes exactly the change that was shown, or none.
    expectedHash: approved?.baseHash ?? seen.get(path) ?? null,
    evenIfChanged: !approved,
    edits: edits.map((edit) => ({
      oldText: edit.old_string,
      newText: edit.new_string,
      all: edit.replace_all ?? false,
    })),
  };
  return advisedEdit(sandbox.call(editText, input, { signal }), context);
}

export function changeResult(
  path: string,
  { created, diff }: TextChange,
  action: string,
): { content: string; details: ToolDetails } {
  const [hunk] = diff.hunks;
  const from = hunk
    ? `, from line ${hunk.newStart + hunk.lines.findIndex((line) => !line.startsWith(' '))}`
    : '';
  return {
    content: created
      ? `Created ${path} (${plural(diff.added, 'line')}).`
      : `${action} ${path} (${hunk ? `+${diff.added} -${diff.removed} lines${from}` : 'its text is the same as before'}).`,
    details: { kind: 'diff', path, created, ...diff },
  };
}

export const edit = defineTool({
  name: 'Edit',
  description:
    'Replace text in a file that you have opened with Read; a part of it is enough, but Grep does not ' +
    "count. old_string must match exactly, whitespace included, without Read's line numbers. It must occur " +
    'once, so include just enough around it to be unique, or set replace_all. Both strings are literal. ' +
    'Encoding and line endings are kept for you. There is no need to read the file again afterwards.',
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
