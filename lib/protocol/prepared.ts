// A project's default branch after its set-up command, which new sessions start from.
import { z } from 'zod';

export const preparedWorkspace = z.object({
  status: z.enum(['none', 'building', 'ready', 'failed']),
  commit: z.string().optional().describe('Of the default branch'),
  startedAt: z.string().optional(),
  endedAt: z.string().optional(),
  bytes: z.number().optional().describe('What the set-up command added to the workspace and the home folder'),
  failure: z.string().optional(),
  log: z.string().optional().describe('Its end'),
});
export type PreparedWorkspace = z.infer<typeof preparedWorkspace>;
