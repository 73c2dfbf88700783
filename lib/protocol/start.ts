// The commands that bring a project's application up with its sandbox.
import { z } from 'zod';

export const startCommand = z.strictObject({
  name: z.string().trim().min(1).max(63),
  command: z.string().max(65_536).regex(/\S/, 'It cannot be blank'),
  port: z.int().min(1).max(65_535).optional().describe('Opened in Preview once it listens'),
});
export type StartCommand = z.infer<typeof startCommand>;
