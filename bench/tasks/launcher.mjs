// Runs inside a peer's sandbox, whose only way out is one Unix socket. It gives that socket a port, and starts the peer.
import { spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const { PEER_LAUNCH = '', ...inherited } = process.env;
const { program, args, env, cwd, socket, port } = JSON.parse(PEER_LAUNCH);

createServer((client) => pipeline(client, connect(socket), client, () => {})).listen(
  port,
  '127.0.0.1',
  () => {
    const peer = spawn(program, args, { cwd, env: { ...inherited, ...env, PWD: cwd }, stdio: 'inherit' });
    peer.on('exit', (status) => process.exit(status ?? 1));
  },
);
