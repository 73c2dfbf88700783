import { z } from 'zod';
import { terminalOutput, terminalSize } from '@/lib/protocol/terminals';
import { operation } from './operation';

const named = z.object({ id: z.string() });

/** Starts a person's shell on a pseudo-terminal. It outlives the call and the server, and is not an agent's process. */
export const openTerminal = operation({
  name: 'open-terminal',
  effect: 'runs',
  input: named.extend({ size: terminalSize, env: z.record(z.string(), z.string()) }),
  output: z.object({}),
});

/** Reports what the shell runs, at once and at each change, and returns when the shell has ended. */
export const followTerminal = operation({
  name: 'follow-terminal',
  effect: 'none',
  input: named,
  progress: z.object({ program: z.string().max(100), busy: z.boolean() }),
  output: z.object({}),
});

/** Shows the terminal to one client until the shell ends. The call's body is a `terminalInput` a line, as JSON. */
export const attachTerminal = operation({
  name: 'attach-terminal',
  effect: 'none',
  input: named,
  progress: terminalOutput,
  output: z.object({}),
});

/** Ends the shell and all that it started. */
export const closeTerminal = operation({
  name: 'close-terminal',
  effect: 'none',
  input: named,
  output: z.object({}),
});
