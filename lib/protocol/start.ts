// The commands that bring a project's application up with its sandbox.
import { z } from 'zod';
import { portNumber } from './previews';

const name = z.string().trim().min(1).max(63);

export const startCommand = z.strictObject({
  name,
  command: z.string().max(65_536).regex(/\S/, 'It cannot be blank'),
  port: portNumber.optional().describe('Opened in Preview once it listens'),
});
export type StartCommand = z.infer<typeof startCommand>;

export const startState = z.object({
  ...startCommand.shape,
  status: z
    .enum(['stopped', 'waiting', 'starting', 'running', 'done', 'failed'])
    .describe('`waiting`: for set-up or services. `starting`: it runs, and nothing listens on its port yet'),
  detail: z.string().optional().describe('What it waits for, or why it ended'),
});
export type StartState = z.infer<typeof startState>;

export const sessionStart = z.object({ commands: z.array(startState) });
export const startName = z.object({ name });

export function isUnderWay({ status }: Pick<StartState, 'status'>): boolean {
  return status === 'waiting' || status === 'starting' || status === 'running';
}
