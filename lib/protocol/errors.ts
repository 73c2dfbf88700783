import { z } from 'zod';

export const errorBody = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
export type ErrorBody = z.infer<typeof errorBody>;

export function messageOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).trim();
}
