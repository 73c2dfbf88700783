import { z } from 'zod';

export const MAX_SCRIPT_ARCHIVE_BYTES = 100 * 1024 * 1024;
export const MAX_SCRIPT_SECONDS = 86_400;

export const scriptQuery = z.object({
  path: z
    .string()
    .max(255)
    .regex(/^\w[\w.-]*(\/\w[\w.-]*)*$/, 'Expected a plain relative path, such as tests/test.sh')
    .describe('Of the bash script, in the tar archive that is the body'),
  seconds: z.coerce.number().int().min(1).max(MAX_SCRIPT_SECONDS).default(600),
});
export type ScriptQuery = z.infer<typeof scriptQuery>;

export const scriptEnd = z.object({
  exitCode: z.number().nullable().describe('Null if a signal or the limit on time ended it'),
  timedOut: z.boolean(),
  output: z.string().describe('The end of standard output and error'),
});
export type ScriptEnd = z.infer<typeof scriptEnd>;
