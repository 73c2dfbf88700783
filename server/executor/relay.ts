// Joins its standard input and output to the executor's socket. Each server connection runs one through
// `docker exec`, so the executor outlives the server and the next one finds it again.
import { connect } from 'node:net';
import { EXECUTOR_SOCKET } from '@/lib/executor/runtime';

const RETRY_MS = 10;

process.title = 'berth-relay';
// As in the executor, this keeps Node's inspector shut.
process.on('SIGUSR1', () => {});

function relay(): void {
  const socket = connect(EXECUTOR_SOCKET);
  // The executor may still be starting. If it never does, the server gives up and stops the container.
  const retry = () => setTimeout(relay, RETRY_MS);
  socket.once('error', retry);
  socket.once('connect', () => {
    socket.off('error', retry).on('close', () => process.exit(0));
    process.stdin.on('end', () => process.exit(0));
    process.stdin.pipe(socket).pipe(process.stdout);
  });
}

relay();
