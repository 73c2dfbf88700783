import { StringDecoder } from 'node:string_decoder';
import { awaitJob, JOB_TAIL_CHARS, readJob, startJob, stopJob } from '@/lib/executor/jobs';
import { OperationFailure } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { tailOf } from '@/lib/text/cut';
import { type Handler, handle } from '@/server/executor/handler';
import { outputFolder } from '@/server/executor/home';
import { OverflowFile } from '@/server/executor/processes/overflow-file';
import { plainText } from '@/server/executor/processes/plain-text';
import { runShell } from '@/server/executor/processes/shell';
import { nearestFolder, ofAgents, requireRunnable } from './commands';

/** Ended jobs stay for a server that was away, and for their unread output. */
const MAX_ENDED = 50;

/** A job's output: its end in memory and, once there is more than that, the whole in a file. */
class JobOutput {
  private readonly decoder = new StringDecoder();
  private tail = '';
  private totalChars = 0;
  private readChars = 0;
  private file?: OverflowFile;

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
}

const jobs = new Map<string, Job>();
const ended: string[] = [];

function jobNamed(id: string): Job {
  const job = jobs.get(id);
  if (!job) throw new OperationFailure('not_found', 'The sandbox does not know this job any more.');
  return job;
}

export const jobHandlers: Handler[] = [
  handle(startJob, ({ id, command, cwd, env }) => {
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
    jobs.set(id, { output, stop, exitCode });
    return {};
  }),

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
