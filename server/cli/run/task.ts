// What `berth run` was asked to do. All of it is checked before the server hears of it.
import { mode } from '@/lib/protocol/permissions';
import { MAX_MESSAGE_BYTES, type NewSession } from '@/lib/protocol/sessions';
import { type Server, serverIn } from '@/server/cli/client/requests';
import { EXIT, Failure } from '@/server/cli/exit';
import { parseOptions } from '@/server/cli/terminal';
import { decodeText } from '@/server/platform/encoding';

export const USAGE = `Usage: berth run --project ID [OPTIONS] [PROMPT]

Runs a task in a new session on the server at BERTH_URL, with the API token in BERTH_TOKEN.
Without a PROMPT, or in place of a -, standard input is read. Ctrl-C stops the turn.

Options:
  --project ID         The last part of the project page's address
  --mode MODE          ${mode.options.join(', ')}
  --ref REF            The branch, tag or commit to start from
  --branch BRANCH      The branch that it pushes to, new or existing
  --json               Print the session's events, one a line, in place of the reply
  --reconnect SECONDS  How long to wait for a server that went away (default 120)

Exit codes: 0 finished, 1 failed, 2 bad usage, 3 the server refused or is unreachable,
4 stopped by someone else, 5 finished with a call refused, 130 Ctrl-C.`;

const OPTIONS = {
  project: { type: 'string' },
  mode: { type: 'string' },
  ref: { type: 'string' },
  branch: { type: 'string' },
  json: { type: 'boolean', default: false },
  reconnect: { type: 'string', default: '120' },
  help: { type: 'boolean', short: 'h' },
} as const;

export interface Task {
  server: Server;
  session: NewSession;
  text: string;
  json: boolean;
}

const misuse = (fault: string): Failure => new Failure(EXIT.usage, `${fault}\nSee berth run --help.`);

/** Gives nothing where help was asked for. */
export async function readTask(args: string[], env: NodeJS.ProcessEnv): Promise<Task | undefined> {
  const { values, positionals } = parseOptions(args, OPTIONS, misuse);
  if (values.help) return undefined;
  if (!values.project) throw misuse('--project is missing.');
  const chosen = mode.optional().safeParse(values.mode);
  if (!chosen.success) throw misuse(`--mode must be one of ${mode.options.join(', ')}.`);
  if (values.ref === '') throw misuse('--ref is empty.');
  return {
    server: serverIn(env, values.reconnect, misuse),
    session: { projectId: values.project, mode: chosen.data, ref: values.ref, branch: values.branch },
    text: await promptOf(positionals),
    json: values.json,
  };
}

/** Standard input is read only when asked for, since CI often leaves it open for ever. */
async function promptOf(words: string[]): Promise<string> {
  if (words.length === 0 && process.stdin.isTTY) throw misuse('The prompt is missing.');
  const piped = words.length === 0 || words.includes('-') ? await readInput() : '';
  const text = [words.filter((word) => word !== '-').join(' '), piped].filter(Boolean).join('\n\n');
  if (text.trim() === '') throw misuse('The prompt is empty.');
  if (text.includes('\0')) throw misuse('The prompt is not text.');
  requireRoom(Buffer.byteLength(text));
  return text;
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    requireRoom((size += Buffer.byteLength(chunk)));
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}

function requireRoom(bytes: number): void {
  if (bytes > MAX_MESSAGE_BYTES) throw misuse('The prompt is over the limit of 1 MB.');
}
