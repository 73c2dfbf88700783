import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';

/** What is wrong with a value from a repository, as a sentence that names the first field at fault. */
export function problemOf(error: unknown): string {
  const [issue] = error instanceof z.ZodError ? error.issues : [];
  if (!issue) return messageOf(error);
  return issue.path.length > 0 ? `"${issue.path.join('.')}": ${issue.message}.` : `${issue.message}.`;
}
