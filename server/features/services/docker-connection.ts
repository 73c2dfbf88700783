// The server's end of `server/executor/docker-command.ts`.
import { type Duplex, PassThrough, Writable } from 'node:stream';
import { type DockerReply, type DockerRequest, dockerRequest } from '@/lib/executor/services';
import { messageOf } from '@/lib/protocol/errors';
import type { DockerCall } from './docker-command';

const MAX_LINE_CHARS = 1024 ** 2;

export type Answer = (call: Omit<DockerCall, 'services'>) => Promise<number>;

/** Resolves when the command has had its answer, or has gone. Never rejects. */
export async function serveDockerCommand(connection: Duplex, answer: Answer): Promise<void> {
  const gone = new AbortController();
  const input = new PassThrough();
  connection.on('close', () => gone.abort()).on('error', () => connection.destroy());
  const send = (reply: DockerReply, done?: () => void): void => {
    if (connection.writable) connection.write(`${JSON.stringify(reply)}\n`, done);
    else done?.();
  };
  const streamOf = (type: 'output' | 'error'): Writable =>
    new Writable({
      write: (chunk: Buffer, _encoding, done) =>
        send({ type, base64: chunk.toString('base64') }, () => done()),
    }).on('error', () => {});

  async function respond(request: DockerRequest): Promise<void> {
    const [output, errors] = [streamOf('output'), streamOf('error')];
    const askForInput = (raw: boolean): PassThrough => {
      send({ type: 'input', raw });
      return input;
    };
    const code = await answer({ ...request, output, errors, input: askForInput, signal: gone.signal }).catch(
      (error: unknown) => {
        errors.write(`docker: ${messageOf(error)}\n`);
        return 1;
      },
    );
    await Promise.all([output, errors].map((stream) => new Promise((resolve) => stream.end(resolve))));
    send({ type: 'exit', code });
    // Input that nobody reads any more must not hide the command's leaving.
    input.unpipe().resume();
  }

  let asked = false;
  try {
    for await (const line of linesOf(connection)) {
      if (!asked) {
        asked = true;
        void respond(dockerRequest.parse(JSON.parse(line)));
      } else if (line === '') input.end();
      else if (!input.writableEnded) await new Promise((resolve) => input.write(line, 'base64', resolve));
    }
  } catch {
    // It was not Berth's command that connected, or its sandbox has stopped.
  }
  connection.destroy();
  gone.abort();
}

/** Not `readline`, which would gather a line of any length. */
async function* linesOf(connection: Duplex): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of connection.setEncoding('utf8')) {
    const lines = `${rest}${chunk}`.split('\n');
    rest = lines.pop() ?? '';
    if (rest.length > MAX_LINE_CHARS) return;
    yield* lines;
  }
}
