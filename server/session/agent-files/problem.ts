import type { z } from 'zod';
import { inPlainWords } from '@/server/platform/plain-issues';

/** What is wrong with a value from a repository. Its message is a sentence for people. */
export class Problem extends Error {}

/** Throws a `Problem` that names the first field at fault. */
export function checked<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value, { error: inPlainWords });
  if (result.success) return result.data;
  const [first] = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `"${path.join('.')}": ${message}.` : `${message}.`,
  );
  throw new Problem(first);
}
