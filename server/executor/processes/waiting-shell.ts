import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { Duplex } from 'node:stream';
import { setImmediate as nextRound } from 'node:timers/promises';
import { SHELL_SETTINGS } from '@/lib/executor/shell-settings';
import { tailOf } from '@/lib/text/cut';
import { openOutputPipe } from './output-pipe';
import { TREE_VARIABLE } from './process-tree';

const REPORT_CWD = 'builtin printf "%s\\0" "$PWD" >&97';
const MAX_REPORT_CHARS = 16_384;

// The orders arrive on descriptor 3, so no quoting or argument limit applies to them. The folder is reported
// twice, since the command may call `exit` or set a trap of its own. One line, so that bash's line numbers are the command's.
const SCRIPT = [
  '{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null',
  `for __name in ${TREE_VARIABLE} __folder __command; do IFS= read -r -d "" $__name <&3 || exit; done`,
  `export ${TREE_VARIABLE}`,
  SHELL_SETTINGS,
  'builtin cd -- "$__folder" || exit 126',
  'unset OLDPWD __name __folder',
  'SECONDS=0',
  'exec 97>&3 3>&-',
  `trap '{ ${REPORT_CWD}; } 2>/dev/null' EXIT`,
  'eval "$__command"',
  `{ __status=$?; set +x; ${REPORT_CWD}; } 2>/dev/null`,
  'exit $__status',
].join('; ');

export interface Orders {
  mark: string;
  cwd: string;
  command: string;
}

/** A bash in a session of its own, without terminal or input, that runs one command. Without one, it must be dismissed. */
export interface WaitingShell {
  readonly pid: number;
  readonly child: Pick<ChildProcess, 'exitCode' | 'signalCode'>;
  readonly exited: Promise<unknown>;
  /** `onBytes` must copy what it wants to keep. */
  order(orders: Orders, onBytes: (bytes: Buffer) => void): void;
  /** Delivers the last of its output, and gives the folder that it ended in, if it said. */
  dismiss(): Promise<string | undefined>;
}

export async function startShell(cwd: string, env: NodeJS.ProcessEnv): Promise<WaitingShell> {
  const early: Buffer[] = [];
  let receive = (bytes: Buffer): void => void early.push(Buffer.from(bytes));
  const pipe = await openOutputPipe((bytes) => receive(bytes));
  const closePipe = (): void => {
    closeSync(pipe.writeEnd);
    pipe.finish();
  };
  try {
    const child = spawn('bash', ['--norc', '-c', SCRIPT], {
      cwd,
      env,
      stdio: ['ignore', pipe.writeEnd, pipe.writeEnd, 'pipe'],
      detached: true,
    });
    await once(child, 'spawn');
    const channel = child.stdio[3];
    if (child.pid === undefined || !(channel instanceof Duplex)) throw new Error('The shell did not start.');

    let report = '';
    channel.on('error', () => channel.destroy());
    channel.setEncoding('utf8').on('data', (text: string) => {
      report = tailOf(report + text, MAX_REPORT_CHARS);
    });
    return {
      pid: child.pid,
      child,
      exited: new Promise((resolve) => child.once('exit', resolve)),
      order({ mark, cwd: folder, command }, onBytes) {
        receive = onBytes;
        // Such as bash's complaint about a locale.
        early.forEach(onBytes);
        channel.write(`${mark}\0${folder}\0${command}\0`);
      },
      async dismiss() {
        // Jobs may hold the channel open, so it has no end to wait for. One whole round of the event loop reads it.
        await nextRound();
        await nextRound();
        channel.destroy();
        closePipe();
        const reported = report.split('\0').at(-2);
        return reported?.startsWith('/') ? reported : undefined;
      },
    };
  } catch (error) {
    closePipe();
    throw error;
  }
}
