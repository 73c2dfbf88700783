import { messageOf } from '@/lib/protocol/errors';
import { packageVersion } from '@/server/platform/package-files';
import { EXIT, Failure, isFailure } from './exit';
import { flush, tell } from './terminal';

const USAGE = `Usage: berth COMMAND

Commands:
  serve                 Start the server.
  run                   Run a task on a server and print the reply. See berth run --help.
  eval DIR              Run a folder of tasks on a server and report the passes. See berth eval --help.
  doctor                Check the installation, and say how to mend what fails.
  backup FILE           Save the database, keys, mirrors and workspaces. The server may be running.
  restore FILE          Fill an empty data folder from a backup.
  reset-password EMAIL  Print a one-time link at which that person chooses a password.

All but run and eval take their settings from the environment and a .env file.
A FILE of - is standard output or input.

Options:
  --help                Show this text
  --version             Show the version`;

interface Command {
  operand?: 'FILE' | 'EMAIL';
  run(operand: string): Promise<void>;
}

// Each import is a bundle of its own, so that a command loads only what it needs.
const COMMANDS = new Map<string, Command>([
  ['serve', { run: async () => (await import('./serve.js')).serve() }],
  ['doctor', { run: async () => (await import('./operate.js')).doctor() }],
  ['backup', { operand: 'FILE', run: async (file) => (await import('./operate.js')).backup(file) }],
  ['restore', { operand: 'FILE', run: async (file) => (await import('./operate.js')).restore(file) }],
  [
    'reset-password',
    { operand: 'EMAIL', run: async (email) => (await import('./operate.js')).resetPassword(email) },
  ],
]);

const misuse = (fault: string): Failure => new Failure(EXIT.usage, `${fault}\n\n${USAGE}`);

async function main(words: string[]): Promise<void> {
  const [name, ...rest] = words;
  if (name === 'run') return (await import('./run/run')).run(rest);
  if (name === 'eval') return (await import('./eval/eval')).evaluate(rest);
  if (words.includes('--help') || words.includes('-h')) return console.log(USAGE);
  if (words.includes('--version')) return console.log(packageVersion());
  if (name === undefined) throw misuse('a command is missing.');
  const command = COMMANDS.get(name);
  if (!command) throw misuse(`unknown command: ${words.join(' ')}`);
  const option = rest.find((word) => /^-./.test(word));
  if (option) throw misuse(`${name} has no option ${option}.`);
  if (rest.length !== (command.operand ? 1 : 0) || rest[0] === '')
    throw misuse(`${name} takes ${command.operand ? `one ${command.operand}` : 'no arguments'}.`);
  await command.run(rest[0] ?? '');
  // A backup to standard output has ended that stream.
  if (rest[0] !== '-') await flush();
  // An idle connection to an engine or a model would keep the process alive.
  process.exit(EXIT.finished);
}

main(process.argv.slice(2)).catch((error: unknown) => {
  tell(`berth: ${messageOf(error)}`);
  process.exit(isFailure(error) ? error.exitCode : EXIT.failed);
});
