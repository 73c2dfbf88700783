import { z } from 'zod';
import { operation } from './operation';

/** Runs a command in a fresh shell. If the call is cancelled or the server goes away, its whole tree ends. */
export const runCommand = operation({
  name: 'run-command',
  effect: 'runs',
  input: z.object({
    id: z.string(),
    command: z.string(),
    cwd: z.string(),
    byAgent: z.boolean().optional().describe("Otherwise it is Berth's own, such as the checkout"),
    env: z.record(z.string(), z.string()).optional(),
    maxChars: z.int().optional().describe('Longer output is cut, and saved whole'),
  }),
  progress: z.object({
    text: z.string().describe('Empty in the first update, after which it can be stopped'),
  }),
  output: z.object({
    exitCode: z.number().nullable().describe('Null if it was stopped, or a signal ended the shell'),
    signal: z.string().optional(),
    output: z.string().describe('Standard output and error together, cut to head and tail'),
    cwd: z.string().describe('Where the shell was when it ended'),
    startedIn: z.string().optional().describe('The nearest folder above `cwd`, if that one was gone'),
  }),
});

/** Ends a running command's whole tree; its `runCommand` then returns the output so far. */
export const stopCommand = operation({
  name: 'stop-command',
  effect: 'none',
  input: z.object({ id: z.string() }),
  output: z.object({}),
});

/** Ends the agents' running commands, and every job or daemon that a command left behind. */
export const stopAgentProcesses = operation({
  name: 'stop-agent-processes',
  effect: 'none',
  input: z.object({}),
  output: z.object({ survivors: z.number() }),
});
