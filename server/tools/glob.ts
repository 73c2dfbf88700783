import { z } from 'zod';
import { OperationFailure } from '@/lib/executor/operation';
import { findFiles } from '@/lib/executor/search';
import { expanded, splitGlob } from '@/server/permissions/path-forms';
import { advised } from './advice';
import { lenientObject } from './lenient';
import { defineTool } from './tool';
import { countThatFit, shortPath, withNotes } from './wording';

const MAX_FILES = 200;

const input = lenientObject({
  pattern: z
    .string()
    .min(1)
    .overwrite((glob) => expanded(glob.trim().replace(/^(["'`])(.+)\1$/, '$2'))),
  path: z.string().optional().describe('Folder to search. Default: the working directory'),
});

export const glob = defineTool({
  name: 'Glob',
  description:
    'Find files by name, such as `src/**/*.{ts,tsx}`. A pattern without `/` matches at any depth. ' +
    'Dot folders are included; `.git`, links and git-ignored files are not, unless the pattern or path ' +
    'starts inside an ignored folder.',
  input,
  readOnly: true,
  suits: ['research', 'review'],
  short: { description: 'Find files by name.', fields: { pattern: 'Such as *.py' } },
  touches: ({ pattern, path }) => ({ reads: splitGlob(pattern, path).folder }),
  withPath: (call, { path }) => ({ path, pattern: `./${splitGlob(call.pattern).rest}` }),
  async run(call, { sandbox, path, cwd, hidden, room, signal }) {
    const search = sandbox.call(
      findFiles,
      { folder: path, pattern: splitGlob(call.pattern).rest, limit: MAX_FILES, hidden },
      { signal },
    );
    const found = await advised(
      search.catch((error: unknown) => {
        if (error instanceof OperationFailure && error.code === 'not_found') return undefined;
        throw error;
      }),
      { not_a_folder: 'Give the folder that holds it.' },
    );
    const { paths = [], total = 0 } = found ?? {};
    const names = paths.map((file) => shortPath(file, cwd));
    const count = countThatFit(names, { room });
    const reason = found
      ? ` under ${path}. Links and git-ignored files are left out; LS shows them.`
      : `: the folder ${path} does not exist.`;
    return {
      content: withNotes(
        names.slice(0, count).join('\n') || `No files match${reason}`,
        count < total &&
          `The first ${count} of ${total} files. Narrow the pattern or the path to see others.`,
      ),
      details: { kind: 'matches', count: total, truncated: count < total, base: cwd },
    };
  },
});
