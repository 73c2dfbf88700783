// `berth run`: one prompt in a new session, followed to the end of its turn.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { acceptedMessage, type CommandOutput } from '@/lib/protocol/commands';
import { messageOf } from '@/lib/protocol/errors';
import { type EventOf, MAIN_AGENT, type SessionEvent, sessionEvent } from '@/lib/protocol/events';
import { Progress } from '@/server/cli/client/progress';
import { follow, Outage, patiently, request, Unknown } from '@/server/cli/client/requests';
import { EXIT, type ExitCode, Failure } from '@/server/cli/exit';
import { flush, jsonLine, print, printable, tell } from '@/server/cli/terminal';
import { readTask, type Task, USAGE } from './task';

const withId = z.object({ id: z.string().regex(/^[\w-]+$/) });

export async function run(args: string[]): Promise<void> {
  const task = await readTask(args, process.env);
  if (!task) return console.log(USAGE);
  const creating = request(task.server, 'POST', '/sessions', withId, { body: task.session });
  const { id } = await creating.catch((error: unknown) => {
    if (!(error instanceof Unknown)) throw error;
    const advice =
      "--project takes the last part of the project page's address, the token's user must be a member there, " +
      "and BERTH_URL is the server's address and not a page's.";
    throw new Failure(error.exitCode, `${error.message}\n${advice}`);
  });
  process.exit(await new Run(task, id).toEnd());
}

class Run {
  readonly #messageId = randomUUID();
  readonly #link: string;
  readonly #progress: Progress;
  readonly #refusals = new Refusals();
  /** Set by the first signal. */
  #stoppedWith?: ExitCode;
  /** A hook blocked the prompt, or its slash command gave the agent nothing to do. */
  #withheld = false;

  constructor(
    private readonly task: Task,
    private readonly sessionId: string,
  ) {
    this.#link = `${task.server.url}/sessions/${sessionId}`;
    this.#progress = new Progress(this.#link);
  }

  async toEnd(): Promise<ExitCode> {
    const { server, text } = this.task;
    // The id makes a repeat harmless.
    const sent = this.#post('messages', { text, id: this.#messageId }, acceptedMessage);
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => this.#stop(signal, sent));
    process.stdout.on('error', (error) => this.#loseOutput(error));
    tell(`Session: ${this.#link}`);
    try {
      await sent;
      const exitCode = await follow(server, this.sessionId, (event) => this.#take(event));
      await flush().catch((error: Error) => this.#loseOutput(error));
      return exitCode;
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      throw new Failure(error.exitCode, `${error.message} The turn may go on at ${this.#link}`);
    }
  }

  #post<Answer>(action: string, body: object, schema: z.ZodType<Answer>): Promise<Answer> {
    const { server } = this.task;
    return patiently(server, () =>
      request(server, 'POST', `/sessions/${this.sessionId}/${action}`, schema, { body }),
    );
  }

  /** Gives the exit code once the prompt has been dealt with. */
  #take(frame: unknown): ExitCode | undefined {
    if (this.task.json) print(jsonLine(frame));
    // A newer server has events that this command does not know.
    const event = sessionEvent.safeParse(frame).data;
    if (!event) return undefined;
    for (const line of this.#progress.take(event)) tell(line);
    this.#refusals.take(event);
    if (event.type === 'command.answered' && event.messageId === this.#messageId)
      return this.#answer(event.output);
    if (event.type === 'message.delivered' && event.messageId === this.#messageId)
      this.#withheld = event.content?.length === 0;
    // The session is new, so its first turn is this one, also if that fails before it takes the message.
    if (event.type !== 'turn.ended' || event.agentId !== MAIN_AGENT) return undefined;

    this.#reply(this.#progress.reply);
    if (event.outcome === 'finished') return this.#judgeFinished();
    if (event.outcome === 'error') {
      tell(`The turn failed: ${event.error?.message ?? 'no reason was given.'}`);
      return EXIT.failed;
    }
    tell(this.#stoppedWith ? 'Stopped.' : 'Someone else stopped the turn.');
    return this.#stoppedWith ?? EXIT.stopped;
  }

  #judgeFinished(): ExitCode {
    if (this.#withheld) {
      tell('The prompt did not reach the agent.');
      return EXIT.failed;
    }
    const { count } = this.#refusals;
    if (count === 0) return EXIT.finished;
    tell(
      `The turn finished, but ${count} of the agent's calls or hosts stayed refused, so the task may not be done.`,
    );
    return EXIT.refused;
  }

  #answer(output: CommandOutput): ExitCode {
    if (output.kind === 'refused' || output.kind === 'unknown') {
      tell(output.text);
      return EXIT.failed;
    }
    this.#reply(output.kind === 'done' ? output.text : JSON.stringify(output, null, 2));
    return EXIT.finished;
  }

  #reply(text: string): void {
    if (!this.task.json && text.trim()) print(printable(text).trimEnd());
  }

  #stop(signal: 'SIGINT' | 'SIGTERM', sent: Promise<unknown>): void {
    if (this.#stoppedWith) this.#leave(EXIT[signal], 'Left without waiting.');
    this.#stoppedWith = EXIT[signal];
    tell('Stopping the turn. Press Ctrl-C again to leave without waiting.');
    // A Stop that overtook the message would stop nothing.
    sent
      .then(() => this.#post('interrupt', {}, withId))
      .catch((error: unknown) => this.#leave(EXIT[signal], `It was not stopped: ${messageOf(error)}`));
  }

  #loseOutput(error: NodeJS.ErrnoException): never {
    if (error.code === 'EPIPE') this.#leave(EXIT.SIGPIPE, 'Standard output was closed.');
    this.#leave(EXIT.failed, `Standard output cannot be written (${error.message}).`);
  }

  #leave(exitCode: ExitCode, why: string): never {
    tell(`${why} The turn may go on at ${this.#link}`);
    process.exit(exitCode);
  }
}

/** The same command may come with another description. */
const withCommand = z.object({ command: z.string() });

function keyOf({ name, paths, judged }: EventOf<'tool.refused' | 'tool.started'>): string {
  return JSON.stringify([
    name,
    paths.length > 0 ? paths : (withCommand.safeParse(judged.input).data ?? judged.input),
  ]);
}

/** Folds a session's events into what its agents asked for and never got. */
export class Refusals {
  readonly #calls = new Set<string>();
  readonly #hosts = new Set<string>();
  /** By agent: the hosts that were refused since its last result. */
  readonly #lately = new Map<string, string[]>();

  get count(): number {
    return this.#calls.size + this.#hosts.size;
  }

  take(event: SessionEvent): void {
    const lately = this.#lately.get(event.agentId) ?? [];
    if (event.type === 'tool.refused') this.#calls.add(keyOf(event));
    if (event.type === 'tool.started') this.#calls.delete(keyOf(event));
    if (event.type === 'network.decided') {
      if (event.decision.outcome === 'deny') this.#lately.set(event.agentId, [...lately, event.host]);
      else this.#hosts.delete(event.host);
    }
    if (event.type === 'tool.finished') {
      // A command that succeeds without a host, such as that of its telemetry, did not need it.
      if (event.isError) for (const host of lately) this.#hosts.add(host);
      this.#lately.delete(event.agentId);
    }
  }
}
