import { z } from 'zod';
import { cellOutcome } from '@/lib/protocol/cells';
import { operation } from './operation';

export const MAX_CELL_IMAGES = 8;

/** Runs code in a Jupyter kernel, which is started if need be. If the server goes away, the cell is interrupted. */
export const runCell = operation({
  name: 'run-cell',
  effect: 'runs',
  input: z.object({
    id: z.string().describe('A command id, which its connections are put down to'),
    kernel: z.string().describe('Cells that name the same one share their state'),
    code: z.string(),
    root: z.string().describe('Where a new kernel starts'),
    env: z.record(z.string(), z.string()).optional().describe('For a new kernel'),
    idleMs: z.number().optional().describe('The kernel ends if no cell follows within this time'),
  }),
  progress: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('started').describe('From now on it can be interrupted') }),
    z.object({ kind: z.literal('text'), text: z.string() }),
    z.object({ kind: z.literal('image'), base64: z.string() }),
  ]),
  output: z.object({
    outcome: cellOutcome,
    output: z.string().describe('Streams, results and the traceback together, cut to head and tail'),
    newKernel: z.boolean(),
    death: z.string().optional().describe('Why the kernel is gone'),
  }),
});

/** Its `runCell` then returns the output so far. A kernel that does not obey is ended. */
export const interruptCell = operation({
  name: 'interrupt-cell',
  effect: 'none',
  input: z.object({ id: z.string() }),
  output: z.object({}),
});
