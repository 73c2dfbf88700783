import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  awaitJob,
  findListener,
  JOB_TAIL_CHARS,
  listStarted,
  readJob,
  startJob,
  stopJob,
  watchJob,
} from '@/lib/executor/jobs';
import { OperationFailure } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import type { StartCommand } from '@/lib/protocol/start';
import { tailOf } from '@/lib/text/cut';
import { nearestFolder } from '@/server/executor/files/real-path';
import { type Handler, handle } from '@/server/executor/handler';
import { outputFolder } from '@/server/executor/home';
import { OverflowFile } from '@/server/executor/processes/overflow-file';
import { plainText, withoutControls } from '@/server/executor/processes/plain-text';
import { runShell } from '@/server/executor/processes/shell';
import { ofAgents, requireRunnable } from './commands';
import { isListening, listenerOn } from './ports';

/** Ended jobs stay for a server that was away, and for their unread output. */
const MAX_ENDED = 50;
/** The kernel announces no new listener, so its table is read this often. */
const LOOK_MS = 100;
/** How much of a text that is waited for, with the colour codes inside it, may have come in earlier pieces. */
const OVERLAP_CHARS = 2000;

/** A job's output: its end in memory and, once there is more than that, the whole in a file. */
class JobOutput {
  private readonly decoder = new StringDecoder();
  private tail = '';
  private totalChars = 0;
  private readChars = 0;
  private file?: OverflowFile;
  private readonly searches = new Set<(text: string) => void>();

  constructor(private readonly folder: string) {}

  add(bytes: Buffer): void {
    const text = this.decoder.write(bytes);
    this.totalChars += text.length;
    if (!this.file && this.totalChars > JOB_TAIL_CHARS) {
      this.file = new OverflowFile(this.folder);
      this.file.append(Buffer.from(this.tail));
    }
    this.file?.append(Buffer.from(text));
    this.tail = tailOf(this.tail + text, JOB_TAIL_CHARS);
    for (const search of this.searches) search(text);
  }

  /** Looks in what is unread, and then in all that comes, however soon a flood pushes it out of memory. */
  search(wanted: string): { readonly found: boolean; end(): void } {
    let recent = '';
    const search = { found: false, end: () => void this.searches.delete(look) };
    const look = (text: string): void => {
      recent = tailOf(recent, OVERLAP_CHARS) + text;
      search.found ||= withoutControls(recent).toLowerCase().includes(wanted.toLowerCase());
    };
    look(tailOf(this.tail, this.totalChars - this.readChars));
    this.searches.add(look);
    return search;
  }

  end(): string {
    return this.last(this.totalChars);
  }

  unread(): string {
    const text = this.last(this.totalChars - this.readChars);
    this.readChars = this.totalChars;
    return text;
  }

  private last(chars: number): string {
    const cut = chars - this.tail.length;
    const note = cut > 0 ? `[${cut} characters cut. ${this.file?.whereabouts()}]\n` : '';
    return note + plainText(tailOf(this.tail, chars));
  }
}

interface Job {
  output: JobOutput;
  stop: AbortController;
  exitCode: Promise<number | null>;
  start?: StartCommand;
}

const jobs = new Map<string, Job>();
const ended: string[] = [];

function jobNamed(id: string): Job {
  const job = jobs.get(id);
  if (!job) throw new OperationFailure('not_found', 'The sandbox does not know this job any more.');
  return job;
}

export const jobHandlers: Handler[] = [
  handle(startJob, ({ id, command, cwd, env, start }) => {
    requireRunnable(command);
    const output = new JobOutput(outputFolder());
    const stop = new AbortController();
    const onBytes = (bytes: Buffer): void => output.add(bytes);
    const exitCode = runShell({ id, command, cwd: nearestFolder(cwd), env, stop: stop.signal, onBytes })
      .then((end) => end.exitCode)
      .catch((error: unknown) => {
        onBytes(Buffer.from(`The shell could not start: ${messageOf(error)}`));
        return 126;
      })
      .finally(() => {
        ofAgents.delete(stop);
        if (ended.push(id) > MAX_ENDED) jobs.delete(ended.shift() ?? '');
      });
    ofAgents.set(stop, exitCode);
    jobs.set(id, { output, stop, exitCode, start });
    return {};
  }),

  handle(listStarted, () => {
    const runs = [...jobs].flatMap(([id, { start }]) =>
      start ? { id, start, running: !ended.includes(id) } : [],
    );
    return { jobs: [...new Map(runs.map((run) => [run.start.name, run])).values()] };
  }),

  handle(watchJob, async ({ id, port, text }, { signal }) => {
    const { output, stop } = jobNamed(id);
    const search = text === undefined ? undefined : output.search(text);
    try {
      for (;;) {
        const met = (search?.found ?? true) && (port === undefined || isListening(port));
        if (met || !ofAgents.has(stop)) return { met };
        await sleep(LOOK_MS, undefined, { signal });
      }
    } finally {
      search?.end();
    }
  }),

  handle(findListener, ({ port }) => ({ listener: listenerOn(port) })),

  handle(readJob, ({ id, unread }) => {
    const { output } = jobNamed(id);
    return { output: unread ? output.unread() : output.end() };
  }),

  handle(awaitJob, async ({ id }) => {
    const { output, stop, exitCode } = jobNamed(id);
    const code = await exitCode;
    return { stopped: code === null && stop.signal.aborted, exitCode: code, output: output.end() };
  }),

  handle(stopJob, ({ id }) => {
    jobs.get(id)?.stop.abort();
    return {};
  }),
];
