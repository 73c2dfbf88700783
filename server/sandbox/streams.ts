import { Duplex, Writable } from 'node:stream';
import { SESSION_WINDOW_BYTES } from '@/lib/executor/frames';

/** Flow control keeps an honest executor well below this. */
const MAX_UNREAD_BYTES = 4 * SESSION_WINDOW_BYTES;

/**
 * A channel's stream that writes to `socket`, and takes whatever is given to `receive` at once.
 * Node's HTTP/2 reads nothing while it writes, so on a bare socket two ends that both send a lot wait for ever.
 */
export function eagerStream(socket: Duplex): { stream: Duplex; receive: (chunk: Buffer) => void } {
  const stream = new Duplex({
    read() {},
    writev(chunks: { chunk: Buffer }[], done) {
      socket.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), () => done());
    },
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  for (const event of ['end', 'error', 'close']) socket.on(event, () => stream.destroy());
  const receive = (chunk: Buffer): void => {
    if (stream.readableLength > MAX_UNREAD_BYTES) stream.destroy();
    else stream.push(chunk);
  };
  return { stream, receive };
}

export function writerTo(write: (chunk: Buffer) => void): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      write(chunk);
      done();
    },
  });
}
