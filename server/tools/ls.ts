import { z } from 'zod';
import { listFolder } from '@/lib/executor/files';
import { isHidden } from '@/lib/executor/hidden';
import { advised } from './advice';
import { lenientObject } from './lenient';
import { defineTool } from './tool';
import { countThatFit, withNotes } from './wording';

const MAX_ENTRIES = 500;

export const ls = defineTool({
  name: 'LS',
  description:
    'List one folder, ignored and hidden entries included. Folders end in `/` and links in `@`. To look deeper, use Glob.',
  input: lenientObject({ path: z.string().optional().describe('Default: the working directory') }),
  readOnly: true,
  suits: ['research', 'review'],
  short: { description: 'List the files in a folder.', fields: { path: 'Path of the folder' } },
  touches: ({ path = '.' }) => ({ reads: path }),
  async run(_input, { sandbox, path, hidden, room, signal }) {
    // Hidden entries must not use up the places of the others.
    const limit = hidden.patterns.length > 0 ? 20 * MAX_ENTRIES : MAX_ENTRIES;
    const listing = await advised(sandbox.call(listFolder, { path, limit }, { signal }), {
      not_found: 'List a folder above it, or search with Glob.',
      not_a_folder: 'Use Read for a file.',
    });
    const names = listing.entries
      .filter(({ name }) => !isHidden(`${path}/${name}`, hidden))
      .map(({ name, kind, link }) => name + (link ? '@' : '') + (kind === 'folder' ? '/' : ''));
    const count = countThatFit(names.slice(0, MAX_ENTRIES), { room });
    const truncated = listing.truncated || count < names.length;
    return {
      content: withNotes(
        names.slice(0, count).join('\n'),
        count === 0 && `${path} is empty.`,
        truncated && `Only the first ${count} entries. Use Glob to find particular files.`,
      ),
      details: { kind: 'matches', count, truncated },
    };
  },
});
