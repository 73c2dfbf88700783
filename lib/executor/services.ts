import { z } from 'zod';
import { portNumber as port } from '@/lib/protocol/previews';
import { operation } from './operation';

/** Passes a loopback port's connections on to another port, or without `to` frees it. Fails with `exists` if it is taken. */
export const forwardPort = operation({
  name: 'forward-port',
  effect: 'none',
  input: z.object({ from: port, to: port.optional() }),
  output: z.object({}),
});

/** The first line that the sandbox's `docker` command sends. Its input follows in lines of base64, up to an empty one. */
export const dockerRequest = z.object({
  args: z.array(z.string()),
  terminal: z.object({ rows: z.int(), columns: z.int() }).optional(),
});
export type DockerRequest = z.infer<typeof dockerRequest>;

export type DockerReply =
  | { type: 'output' | 'error'; base64: string }
  | { type: 'input'; raw: boolean }
  | { type: 'exit'; code: number };
