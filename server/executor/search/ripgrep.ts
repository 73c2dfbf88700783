import { spawn } from 'node:child_process';
import { OperationFailure } from '@/lib/executor/operation';
import { RIPGREP_PATH } from '@/lib/executor/runtime';
import { headOf } from '@/lib/text/cut';
import { WORKTREES } from '@/lib/text/worktrees';

const TIME_LIMIT_SECONDS = 60;
const MAX_ERROR_CHARS = 2000;

/** Dot folders are searched and `.git` is not. */
const COMMON = ['--no-config', '--hidden', '--glob=!.git', '--null', '--no-messages'];

export interface RipgrepRun {
  args: string[];
  /** The byte that ends each record of the output. */
  separator: '\n' | '\0';
  signal: AbortSignal;
  /** Returns false once it has had enough. */
  onRecord: (record: Buffer) => boolean;
}

export async function ripgrep({ args, separator, signal, onRecord }: RipgrepRun): Promise<void> {
  // Ignore files count even before `git init`. But with this flag the workspace's would reach into its worktrees.
  const anywhere = args.some((arg) => arg.startsWith(`${WORKTREES}/`)) ? [] : ['--no-require-git'];
  const child = spawn(RIPGREP_PATH, [...COMMON, ...anywhere, ...args], {
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
    timeout: TIME_LIMIT_SECONDS * 1000,
  });
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = headOf(complaint + text, MAX_ERROR_CHARS);
  });

  let satisfied = false;
  let rest = Buffer.alloc(0);
  child.stdout.on('data', (chunk: Buffer) => {
    rest = Buffer.concat([rest, chunk]);
    for (let end = rest.indexOf(separator); end >= 0 && !satisfied; end = rest.indexOf(separator)) {
      satisfied = !onRecord(rest.subarray(0, end));
      rest = rest.subarray(end + 1);
    }
    if (!satisfied) return;
    child.stdout.destroy();
    child.kill();
  });

  const status = await new Promise((resolve, reject) => child.on('close', resolve).on('error', reject));
  if (satisfied) return;
  if (status === null) {
    const cause = child.killed
      ? `took over ${TIME_LIMIT_SECONDS} seconds`
      : 'was killed, perhaps for lack of memory';
    throw new OperationFailure('failed', `The search ${cause}. Try a smaller folder.`);
  }
  // Status 2 without a message is an unreadable file among others, whose results still stand.
  if (status === 2 && complaint) throw new OperationFailure('invalid', firstComplaint(complaint));
}

/** Compares paths name by name, as `--sort=path` does. */
export function inSearchOrder(one: string, other: string): number {
  if (one === other) return 0;
  return one.replaceAll('/', '\0') < other.replaceAll('/', '\0') ? -1 : 1;
}

/** For a bad pattern both regex engines complain. The first one's words stand between two rules. */
function firstComplaint(text: string): string {
  return (text.split(/^~{10,}$/m)[1] ?? text.replace(/^rg: /, '')).trim();
}
