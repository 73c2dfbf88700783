import { z } from 'zod';
import { operation } from './operation';

/**
 * Runs a program for an agent, without a shell. The call's body is its standard input, and may go on for as long
 * as it runs; the reply's bytes are its standard output. Its whole tree ends when the call is cancelled, when the
 * server goes away, and with the agents' other processes.
 */
export const runProgram = operation({
  name: 'run-program',
  effect: 'runs',
  input: z.object({
    id: z.string().describe('Of its place, so that the proxy knows its connections'),
    command: z.string().describe('A path, or a name to look for on PATH'),
    args: z.array(z.string()),
    cwd: z.string(),
    env: z.record(z.string(), z.string()).optional(),
  }),
  progress: z.object({
    stderr: z.string().describe('Empty in the first update, which says that it started'),
  }),
  output: z.object({
    exitCode: z.number().nullable().describe('Null if a signal ended it'),
    signal: z.string().optional(),
    stopped: z.boolean().describe("It was ended with the agents' other processes, as on entering plan mode"),
  }),
});

/** From now on a running program's connections count as those of a later command, for which it now works. */
export const handProgramOver = operation({
  name: 'hand-program-over',
  effect: 'none',
  input: z.object({ id: z.string(), to: z.string() }),
  output: z.object({}),
});
