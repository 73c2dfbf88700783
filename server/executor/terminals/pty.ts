import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReadStream } from 'node:tty';
import { SHELL_SETTINGS } from '@/lib/executor/shell-settings';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { TerminalSize } from '@/lib/protocol/terminals';
import { nearestFolder } from '@/server/executor/files/real-path';
import {
  endTree,
  markOf,
  processIds,
  readProc,
  TREE_VARIABLE,
} from '@/server/executor/processes/process-tree';
import { addon } from './addon';

const SAME_ID = -1;
const RETRY_MS = 10;
const HANG_UP_MS = 500;
const MAX_UNREAD_BYTES = 8 * 1024 * 1024;

const TERMINAL = {
  TERM: 'xterm-256color',
  COLORTERM: 'truecolor',
  // The system's bashrc sets a prompt of its own in some images and none in others, so ours is set after it.
  PROMPT_COMMAND: String.raw`[[ $PS1 = *'\u@\h'* && ! -f ~/.bashrc || $PS1 = '\s-\v\$ ' ]] && PS1='\[\e[34m\]\w\[\e[0m\] \$ '`,
};
/** When memory runs out, the shell's programs go before the executor does. */
const SCRIPT = `{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; ${SHELL_SETTINGS}; exec bash`;

/** An interactive shell on a pseudo-terminal. */
export class Pty {
  readonly output: ReadStream;
  /** Resolves when the shell and all that it started are gone. */
  readonly ended: Promise<void>;
  readonly #fd: number;
  readonly #pid: number;
  readonly #exit = new AbortController();
  #unread = Buffer.alloc(0);

  constructor(id: string, { columns, rows }: TerminalSize, env: Record<string, string>) {
    const mark = markOf(id);
    const variables = Object.entries({ ...process.env, ...TERMINAL, ...env, [TREE_VARIABLE]: mark });
    const { fd, pid } = addon().fork(
      '/bin/bash',
      ['--norc', '-c', SCRIPT],
      variables.map(([name, value]) => `${name}=${value}`),
      nearestFolder(WORKSPACE),
      columns,
      rows,
      SAME_ID,
      SAME_ID,
      true,
      '',
      () => this.#exit.abort(),
    );
    this.#fd = fd;
    this.#pid = pid;
    // A read fails once the last program has let go of the terminal.
    this.output = new ReadStream(fd).setEncoding('utf8').on('error', () => {});
    this.ended = new Promise((resolve) => this.#exit.signal.addEventListener('abort', resolve))
      .then(() => endTree(pid, mark))
      .then(() => void this.output.destroy());
  }

  /** What the shell is running. */
  activity(): { program: string; busy: boolean } {
    const foreground = statusOf(this.#pid).foreground;
    return {
      program: readProc(foreground, 'comm').trim() || 'bash',
      busy: processIds().some((pid) => statusOf(pid).parent === this.#pid),
    };
  }

  resize({ columns, rows }: TerminalSize): void {
    if (!this.output.destroyed) addon().resize(this.#fd, columns, rows, 0, 0);
  }

  write(text: string): void {
    if (this.#unread.length > MAX_UNREAD_BYTES) return;
    const waiting = this.#unread.length > 0;
    this.#unread = Buffer.concat([this.#unread, Buffer.from(text)]);
    if (!waiting) void this.#deliver();
  }

  /** Hangs up first, so that the shell saves its history. */
  async close(): Promise<void> {
    const { signal } = this.#exit;
    if (!signal.aborted) process.kill(this.#pid, 'SIGHUP');
    await Promise.race([this.ended, sleep(HANG_UP_MS)]);
    if (!signal.aborted) process.kill(this.#pid, 'SIGKILL');
    await this.ended;
  }

  /** A stream on this descriptor would block the whole executor while a program reads no input. */
  async #deliver(): Promise<void> {
    while (this.#unread.length > 0 && !this.output.destroyed) {
      try {
        this.#unread = this.#unread.subarray(writeSync(this.#fd, this.#unread));
      } catch {
        await sleep(RETRY_MS);
      }
    }
  }
}

function statusOf(pid: number): { parent: number; foreground: number } {
  const stat = readProc(pid, 'stat');
  const [, parent, , , , foreground] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { parent: Number(parent), foreground: Number(foreground) };
}
