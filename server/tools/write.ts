import { z } from 'zod';
import { type TextChange, writeText } from '@/lib/executor/text';
import { advised, unlessUnread } from './advice';
import { CHANGE_ADVICE, changeResult } from './edit';
import { EVERYTHING } from './file-views';
import { lenientObject } from './lenient';
import { defineTool, type ToolContext } from './tool';

const NAMED_RANGES = 10;

export const write = defineTool({
  name: 'Write',
  description:
    'Create a file, with its folders, or replace all of its text. An existing file must first be read in ' +
    'full, and keeps its encoding and line endings. To change a part, use Edit.',
  input: lenientObject({ file_path: z.string(), content: z.string() }),
  readOnly: false,
  short: {
    description: 'Create a file, or replace all of a file that you have read.',
    fields: { file_path: 'Relative path of the file', content: 'The whole text of the file' },
  },
  touches: ({ file_path }) => ({ writes: file_path }),
  preview: async ({ content }, context) => ({
    diff: (await sendText(content, context, { dryRun: true })).diff,
  }),
  async run({ content }, context) {
    const { path } = context;
    const change = await sendText(content, context, { dryRun: false });
    return { ...changeResult(path, change, 'Rewrote'), seen: { path, hash: change.hash, unseen: [] } };
  },
});

function sendText(
  content: string,
  context: ToolContext,
  { dryRun }: { dryRun: boolean },
): Promise<TextChange> {
  const { sandbox, path, seen, unseen, signal } = context;
  // A file that is not wholly in view can be made anew, but not replaced.
  const expectedHash = unseen.length === 0 ? (seen.get(path) ?? null) : null;
  const input = { path, expectedHash, recreate: true, dryRun };
  const work = sandbox.call(writeText, input, { body: Buffer.from(content), signal });
  return advised(unlessUnread(work, whyUnread(context)), CHANGE_ADVICE);
}

function whyUnread({ path, seen, unseen }: ToolContext): string {
  if (!seen.has(path))
    return `${path} already exists. You have not read it, so nothing was changed. Read all of it first.`;
  const listed = unseen
    .slice(0, NAMED_RANGES)
    .map(({ first, last }) => (first === last ? first : `${first}-${last}`));
  const unit = /\.ipynb$/i.test(path) ? 'cells' : /\.pdf$/i.test(path) ? 'pages' : 'lines';
  const lack =
    unseen.at(-1)?.last === EVERYTHING.last
      ? `You do not have all of ${path} in view as it is now`
      : `You have not seen these ${unit} of ${path} in full: ${listed.join(', ')}${unseen.length > NAMED_RANGES ? ', …' : ''}`;
  return `${lack}. Write would lose what you cannot see, so nothing was changed. Use Edit, or Read the rest first. To discard it all, delete the file first.`;
}
