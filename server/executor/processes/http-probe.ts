import { connectToPort } from '@/server/executor/tunnels';

const ANSWER_LIMIT_MS = 10_000;

/** A stray request would fill their logs, use up their one connection, or get a page that is no app. */
const NOT_FOR_THE_WEB =
  /^([^\0 ]*\/)?(postgres|postmaster|mysqld|mariadbd|mongod|redis-server|valkey-server|memcached|sshd|nc|ncat|netcat|dlv|gdbserver)([\0 :]|$)|debugpy\/adapter/;

export function mayServePages(commandLine: string): boolean {
  return !NOT_FOR_THE_WEB.test(commandLine);
}

/** Gives nothing if the program said nothing, as one that is still starting may. */
export async function speaksHttp(port: number): Promise<boolean | undefined> {
  const socket = await connectToPort(port).catch(() => undefined);
  if (!socket) return undefined;
  return new Promise<boolean | undefined>((resolve) => {
    socket.once('data', (start) => resolve('HTTP/'.startsWith(start.toString('latin1', 0, 5))));
    for (const silence of ['end', 'error', 'timeout']) socket.on(silence, () => resolve(undefined));
    socket.setTimeout(ANSWER_LIMIT_MS);
    // Browsers ask for this anyway, and a development server compiles no page for it.
    socket.write(`HEAD /favicon.ico HTTP/1.1\r\nHost: localhost:${port}\r\nConnection: close\r\n\r\n`);
  }).finally(() => socket.destroy());
}
