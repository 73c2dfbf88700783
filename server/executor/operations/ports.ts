import { setTimeout } from 'node:timers/promises';
import { listPorts } from '@/lib/executor/tunnels';
import { handle } from '@/server/executor/handler';
import { mayServePages, speaksHttp } from '@/server/executor/processes/http-probe';
import { readProc } from '@/server/executor/processes/process-tree';
import { ownerOf } from '@/server/executor/processes/socket-owner';

const LISTENING = '0A';
const MAX_PORTS = 100;
/** A program that takes longer to answer is in a later list. */
const PROBE_WAIT_MS = 300;

type Listener = { port: number; program: string; http?: boolean; silences: number; askAt: number };

/** By port and process, since a debugger opens a new socket after each visitor. */
let listeners = new Map<string, Listener>();

/** Finding a socket's process reads every descriptor in the sandbox, so it is done once. By inode. */
let owners = new Map<string, number | undefined>();

function listeningSockets(): { port: number; inode: string }[] {
  return ['tcp', 'tcp6']
    .flatMap((table) => readProc(process.pid, `net/${table}`).split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING)
    .map((fields) => ({ port: Number.parseInt(fields[1]?.slice(-4) ?? '', 16), inode: fields[9] ?? '' }));
}

export function isListening(port: number): boolean {
  return listeningSockets().some((socket) => socket.port === port);
}

export function listenerOn(port: number): { program: string; berth: boolean } | undefined {
  const socket = listeningSockets().find((one) => one.port === port);
  if (!socket) return undefined;
  const owner = ownerOf(socket.inode);
  return { program: listenerAt(port, owner).program, berth: owner === process.pid };
}

export const listPortsHandler = handle(listPorts, async () => {
  const sockets = listeningSockets()
    .sort((one, other) => one.port - other.port)
    .slice(0, MAX_PORTS);
  owners = new Map(sockets.map(({ inode }) => [inode, owners.get(inode) ?? ownerOf(inode)]));

  const before = listeners;
  listeners = new Map();
  for (const { port, inode } of sockets) {
    const owner = owners.get(inode);
    const key = `${port} ${owner}`;
    if (owner !== process.pid)
      listeners.set(key, listeners.get(key) ?? before.get(key) ?? listenerAt(port, owner));
  }
  const current = [...listeners.values()];
  await Promise.race([Promise.all(current.map(probe)), setTimeout(PROBE_WAIT_MS)]);

  const ports = new Map(current.filter(({ http }) => http).map(({ port, program }) => [port, program]));
  return { ports: [...ports].map(([port, program]) => ({ port, program })) };
});

function listenerAt(port: number, owner: number | undefined): Listener {
  // Not `comm`, which newer Nodes set to "MainThread".
  const commandLine = owner ? readProc(owner, 'cmdline') : '';
  const [path = ''] = commandLine.split(/[\0 ]/);
  const program = path.slice(path.lastIndexOf('/') + 1).slice(0, 100);
  return { port, program, http: mayServePages(commandLine) ? undefined : false, silences: 0, askAt: 0 };
}

/** One that stays silent is asked again, less and less often. */
async function probe(listener: Listener): Promise<void> {
  if (listener.http !== undefined || Date.now() < listener.askAt) return;
  listener.askAt = Infinity;
  listener.http = await speaksHttp(listener.port);
  listener.askAt = Date.now() + 1000 * 2 ** listener.silences++;
}
