import { z } from 'zod';

export const USUAL_PATTERN = 'berth/{id}';

export const PLACEHOLDERS = ['id', 'user', 'date', 'issue', 'title'] as const;

export const branchPattern = z.object({
  pattern: z
    .string()
    .trim()
    .max(100)
    .describe(
      'With `{id}`, `{user}`, `{date}`, and for a session that an issue starts `{issue}` and `{title}`. ' +
        `Empty stands for \`${USUAL_PATTERN}\``,
    ),
});

/** One that a session can carry on. */
export const openPull = z.object({
  number: z.number(),
  title: z.string(),
  branch: z.string(),
  base: z.string(),
});
