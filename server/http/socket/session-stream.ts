import { posix } from 'node:path';
import type { Writable } from 'node:stream';
import type { RawData, WebSocket } from 'ws';
import { watchFolders } from '@/lib/executor/watch';
import type { Author } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { clientFrame, CLOSE_NO_ACCESS, type ServerFrame } from '@/lib/protocol/frames';
import type { SessionRights } from '@/lib/protocol/members';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { AccessChanges } from '@/server/auth/access-changes';
import type { Database } from '@/server/db/database';
import { parseJson, validate } from '@/server/http/input';
import { pageAfter } from '@/server/log/pages';
import type { Sandbox } from '@/server/sandbox/sandbox';
import type { Closing, Session } from '@/server/session/session';
import { isInside } from '@/server/tools/locate';
import { closingFor, keepBeating, textOfFrame } from './connection';

/** A client this far behind is dropped. It loses nothing: it catches up from the log when it returns. */
const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;

/** Less than one picture of a screen. A quick step's frames then leave in one write, after the step. */
const GATHER_MS = 15;

export interface Viewer {
  session: Session;
  person: Author;
  after: number;
  /** As they are now. Refuses once the sign-in or the role has ended. */
  rights: () => SessionRights;
  accessChanges: AccessChanges;
}

/** Sends one client the events that it missed, what is in progress, and then the session as it goes on. */
export class SessionStream {
  readonly #endings: (() => void)[] = [];
  readonly #folders: FolderWatch;
  readonly #outbox: ServerFrame[] = [];
  #rights?: SessionRights;
  #sentState = '';
  #stateDue?: NodeJS.Immediate;

  constructor(
    private readonly socket: WebSocket,
    /** What the socket writes to. */
    private readonly connection: Writable,
    private readonly database: Database,
    private readonly viewer: Viewer,
  ) {
    this.#folders = new FolderWatch(viewer.session.workspace, (change) =>
      this.#send({ type: 'files.changed', ...change }),
    );
  }

  start(): void {
    const { socket } = this;
    const { session, person } = this.viewer;
    keepBeating(socket, () => this.#beat());
    this.#endings.push(
      () => this.#folders.close(),
      () => clearImmediate(this.#stateDue),
      this.viewer.accessChanges.subscribe(() => this.#checkAccess()),
      session.watch({ person, changed: () => this.#sendStateSoon(), closed: (why) => this.#dismiss(why) }),
    );
    socket.on('message', (data) => this.#receive(data));
    // `ws` has already sent the reason and closes the socket.
    socket.on('error', () => this.#end());
    socket.on('close', () => this.#end());
    this.#checkAccess();
    if (this.#rights) this.#catchUp().catch((error) => this.#close(...closingFor(error)));
  }

  async #catchUp(): Promise<void> {
    const { session } = this.viewer;
    let { after } = this.viewer;
    while (after < session.log.seq) {
      const { events } = pageAfter(this.database, session.id, after);
      after = events.at(-1)?.seq ?? session.log.seq;
      await Promise.all(
        events.map((event) => new Promise((sent) => this.socket.send(JSON.stringify(event), sent))),
      );
      if (this.#endings.length === 0) return;
    }
    // Nothing is awaited from the check above to the subscription, so no event falls between them.
    for (const frame of session.log.inProgress()) this.#send(frame);
    this.#sendState();
    this.#send({ type: 'caught-up', lastSeq: session.log.seq });
    this.#endings.push(session.log.subscribe((frame) => this.#send(frame)));
  }

  #send(frame: ServerFrame): void {
    if (this.#outbox.push(frame) === 1) setTimeout(() => this.#flush(), GATHER_MS);
  }

  #flush(): void {
    const frames = this.#outbox.splice(0);
    if (this.socket.bufferedAmount > MAX_BACKLOG_BYTES) return this.socket.terminate();
    this.connection.cork();
    for (const frame of frames) this.socket.send(JSON.stringify(frame));
    this.connection.uncork();
  }

  #sendStateSoon(): void {
    const caughtUp = this.#sentState !== '';
    if (caughtUp) this.#stateDue ??= setImmediate(() => this.#sendState());
  }

  #sendState(): void {
    this.#stateDue = undefined;
    const state = this.viewer.session.state();
    const rights = this.#rights;
    const comparable = JSON.stringify({ ...state, seq: 0, rights });
    if (rights && comparable !== this.#sentState) this.#send({ type: 'session.state', state, rights });
    this.#sentState = comparable;
  }

  #receive(data: RawData): void {
    // A client can go on sending after it has been told to close.
    if (this.#endings.length === 0) return;
    try {
      this.#folders.follow(validate(clientFrame, parseJson(textOfFrame(data)), 'The frame').folders);
    } catch (error) {
      this.#send({
        type: 'error',
        code: 'invalid_frame',
        message: `That frame was not understood: ${messageOf(error)}`,
      });
    }
  }

  #beat(): void {
    // It may be closing, and its session gone.
    if (this.#endings.length === 0) return;
    this.#send({ type: 'heartbeat' });
    // A sign-in can expire without anyone announcing it.
    this.#checkAccess();
  }

  #checkAccess(): void {
    try {
      this.#rights = this.viewer.rights();
      this.#sendStateSoon();
    } catch (error) {
      this.#close(...closingFor(error));
    }
  }

  #dismiss(why: Closing): void {
    if (why === 'deleted') this.#close(CLOSE_NO_ACCESS, 'The session was deleted.');
    else this.#close(1012, 'The server is stopping.');
  }

  #close(code: number, reason: string): void {
    this.#end();
    this.#flush();
    this.socket.close(code, reason);
  }

  #end(): void {
    for (const end of this.#endings.splice(0)) end();
  }
}

/** Follows the folders that one client shows, for as long as the sandbox happens to run. */
class FolderWatch {
  readonly #unsubscribe: () => void;
  #folders: string[] = [];
  #current?: AbortController;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly report: (change: { paths: string[]; all: boolean }) => void,
  ) {
    this.#unsubscribe = sandbox.onState(({ phase }) => {
      if (phase !== 'running' || !this.#current) this.#restart();
    });
  }

  follow(folders: string[]): void {
    this.#folders = folders
      .map((folder) => posix.resolve(WORKSPACE, folder))
      .filter((folder) => isInside(WORKSPACE, folder) && !folder.includes('\0'));
    this.#restart();
  }

  close(): void {
    this.#unsubscribe();
    this.#current?.abort();
  }

  #restart(): void {
    this.#current?.abort();
    this.#current = undefined;
    if (this.sandbox.state.phase !== 'running' || this.#folders.length === 0) return;

    const control = new AbortController();
    this.#current = control;
    const onProgress = ({ paths }: { paths: string[] }): void =>
      // An empty batch says that the watches now stand; what changed before then was not seen.
      this.report({ paths: paths.map((path) => posix.relative(WORKSPACE, path)), all: paths.length === 0 });
    this.sandbox
      .call(watchFolders, { folders: this.#folders }, { signal: control.signal, passive: true, onProgress })
      .catch(() => {
        // The sandbox went away. Its next start brings the watch back.
        if (this.#current === control) this.#current = undefined;
      });
  }
}
