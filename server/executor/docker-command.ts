#!/opt/berth/bin/node
// The `docker` and `docker-compose` of a sandbox. It only carries its arguments to the server, which reads them, and
// the answer back. It sends one line of JSON and then its input, and gets lines of JSON.
import { connect } from 'node:net';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { DOCKER_COMMAND_PORT } from '@/lib/executor/runtime';
import type { DockerReply, DockerRequest } from '@/lib/executor/services';

const UNANSWERED = `docker: A Berth sandbox has no Docker engine. This command only manages the session's services, and none are within reach.
A maintainer declares services on the project's Set-up tab, or trusts the compose file there. They cannot be reached while the workspace is read-only, as in plan mode.
`;

const { argv, stdin, stdout, stderr } = process;
const [, program = '', ...given] = argv;
const request: DockerRequest = {
  args: basename(program) === 'docker-compose' ? ['compose', ...given] : given,
  terminal: stdin.isTTY && stdout.isTTY ? { rows: stdout.rows, columns: stdout.columns } : undefined,
};

const socket = connect({ host: '127.0.0.1', port: DOCKER_COMMAND_PORT, allowHalfOpen: true });
socket.write(`${JSON.stringify(request)}\n`);
// Whoever read the output, such as `head`, has had enough.
stdout.on('error', () => process.exit(1));

let answered = false;
async function follow(): Promise<number | undefined> {
  for await (const line of createInterface({ input: socket })) {
    answered = true;
    const reply: DockerReply = JSON.parse(line);
    if (reply.type === 'exit') return reply.code;
    if (reply.type === 'input') {
      if (reply.raw) stdin.setRawMode(true);
      // In lines too, so that the end of the input is not taken for the end of this program.
      const send = (bytes: Buffer): boolean => socket.write(`${bytes.toString('base64')}\n`);
      stdin.on('data', (bytes: Buffer) => send(bytes) || stdin.pause()).on('end', () => socket.write('\n'));
      socket.on('drain', () => stdin.resume());
    } else {
      const stream = reply.type === 'output' ? stdout : stderr;
      await new Promise((resolve) => stream.write(Buffer.from(reply.base64, 'base64'), resolve));
    }
  }
  return undefined;
}

const code = await follow().catch(() => undefined);
if (code === undefined) stderr.write(answered ? 'docker: The connection to Berth was lost.\n' : UNANSWERED);
process.exit(code ?? 1);
