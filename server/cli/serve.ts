import { setFlagsFromString } from 'node:v8';
import { requireSoundSqlite } from '@/server/db/sqlite-addon';
import { startServer } from '@/server/main';
import { logger } from '@/server/platform/logger';
import { readSettings } from '@/server/platform/settings';

const SHUTDOWN_LIMIT_MS = 15_000;

export async function serve(): Promise<void> {
  // Left alone, V8 lets garbage grow to four times what is live, and a larger process is slower to start git from.
  setFlagsFromString('--heap-growing-percent=25');
  requireSoundSqlite();
  const settings = readSettings(process.env, process.cwd());
  // One session's stray rejection is no reason to end everybody's turns.
  process.on('unhandledRejection', (error) => logger.error({ err: error }, 'Unhandled rejection'));
  // Nor is a log that cannot be written, as on a full disk.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const server = await startServer(settings, (line) => console.log(line));

  const lines = [`Berth is listening on ${settings.publicUrl}`];
  if (server.setupLink) lines.push(`Create the admin account with this one-time link: ${server.setupLink}`);
  console.log(lines.join('\n'));

  // Whoever presses Ctrl-C does not want to wait.
  const hurry = new AbortController();
  process.on('SIGINT', () => hurry.abort());
  await new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  if (settings.drainSeconds > 0 && !hurry.signal.aborted) {
    console.log(`Berth is stopping. What is under way has ${settings.drainSeconds} s to finish.`);
    setTimeout(() => hurry.abort(), settings.drainSeconds * 1000);
    await server.drain(hurry.signal);
  }
  setTimeout(() => process.exit(1), SHUTDOWN_LIMIT_MS);
  await server.close();
  process.exit(0);
}
