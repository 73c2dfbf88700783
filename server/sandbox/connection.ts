import { type ClientHttp2Session, connect } from 'node:http2';
import type { Duplex } from 'node:stream';
import { SESSION_OPTIONS, SESSION_WINDOW_BYTES } from '@/lib/executor/frames';
import type { Operation } from '@/lib/executor/operation';
import { TUNNEL_PATH, type TunnelTarget } from '@/lib/executor/tunnels';
import type { Channel } from './backend';
import { sendCall } from './call';
import { CallStreams, Unanswered } from './call-streams';
import { type CallOptions, type Executor, SandboxError } from './sandbox';

const GREETING_MS = 30_000;
const HEARTBEAT_MS = 30_000;

/** An HTTP/2 session with one executor. */
export class Connection implements Executor {
  /** Resolves, with the cause in plain words, once the connection is over. */
  readonly ended: Promise<string>;
  private readonly session: ClientHttp2Session;
  private readonly streams: CallStreams;
  private cause?: string;
  private suspected?: string;

  static async open(channel: Channel): Promise<Connection> {
    const connection = new Connection(channel);
    const timer = setTimeout(
      () => connection.close(`Its executor did not answer within ${GREETING_MS / 1000} seconds.`),
      GREETING_MS,
    );
    const greeted = new Promise<void>((resolve) =>
      connection.session.once('remoteSettings', () => resolve()),
    );
    const cause = await Promise.race([greeted, connection.ended]);
    clearTimeout(timer);
    if (cause !== undefined) throw new SandboxError(cause);
    connection.keepWatch();
    return connection;
  }

  private constructor(private readonly channel: Channel) {
    const session = connect('http://executor', {
      ...SESSION_OPTIONS,
      createConnection: () => channel.stream,
    });
    this.session = session;
    this.streams = new CallStreams(session);
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(SESSION_WINDOW_BYTES));
    session.on('error', (error: NodeJS.ErrnoException) => {
      // Only a suspicion: if a container dies as the relay starts, Docker writes its own error into the stream.
      if (error.code?.startsWith('ERR_HTTP2')) this.suspected = 'Its executor broke the protocol.';
      channel.stream.destroy();
    });
    session.on('goaway', () => this.close('Its executor closed the connection.'));
    channel.stream.once('close', () => session.destroy());
    this.ended = new Promise((resolve) => session.once('close', resolve)).then(() => {
      channel.stream.destroy();
      return this.cause ?? channel.postMortem(this.suspected);
    });
  }

  get isOpen(): boolean {
    return !this.session.closed && !this.session.destroyed && !this.channel.stream.destroyed;
  }

  async call<Input, Output, Progress>(
    operation: Operation<Input, Output, Progress>,
    input: Input,
    options: CallOptions<Progress> = {},
  ): Promise<Output> {
    try {
      return await sendCall(this.streams, operation, input, options);
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      if (this.isOpen && (await this.answersPing())) {
        throw new SandboxError(`The sandbox ended ${operation.name} without an answer.`);
      }
      throw new SandboxError(`The sandbox was lost during the call. ${await this.ended}`);
    }
  }

  tunnel(target: TunnelTarget): Promise<Duplex> {
    return new Promise((resolve, reject) => {
      const stream = this.session.request({ ':method': 'POST', ':path': TUNNEL_PATH + target });
      stream.on('error', () => {});
      stream.on('close', () => reject(new SandboxError(`Nothing in the sandbox answers at ${target}.`)));
      stream.on('response', (headers) => (headers[':status'] === 200 ? resolve(stream) : stream.destroy()));
    });
  }

  close(cause: string): void {
    this.cause ??= cause;
    this.session.destroy();
    this.channel.stream.destroy();
  }

  private answersPing(): Promise<boolean> {
    const answered = new Promise<boolean>((resolve) => {
      // Too many pings at once are refused, which says nothing against the executor.
      if (!this.session.ping(() => resolve(this.isOpen))) resolve(this.isOpen);
    });
    return Promise.race([answered, this.ended.then(() => false)]);
  }

  /** A frozen executor, or a remote engine that vanished, closes nothing: only silence shows it. */
  private keepWatch(): void {
    let missed = 0;
    const timer = setInterval(() => {
      if (missed++ >= 2) this.close('Its executor stopped answering.');
      else if (this.isOpen) this.session.ping(() => (missed = 0));
    }, HEARTBEAT_MS).unref();
    void this.ended.then(() => clearInterval(timer));
  }
}
