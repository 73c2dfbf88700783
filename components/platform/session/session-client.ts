import { createStore } from 'zustand/vanilla';
import { backOff, FrameSocket } from '@/components/platform/frame-socket';
import { messageOf } from '@/lib/protocol/errors';
import { CLOSE_NO_ACCESS } from '@/lib/protocol/frames';
import { NO_PROGRESS } from '@/lib/transcript/progress';
import { hasMessage, prependPage } from '@/lib/transcript/transcript';
import { isGone, type SessionApi } from './session-api';
import { type AgentEdit, agentEditIn, type FilesChange, filesChangeIn, sessionFrame } from './session-frames';
import { Outbox } from './session-outbox';
import {
  applyEvent,
  applyFrame,
  type Frame,
  isQueued,
  type SessionView,
  stateOf,
  UNOPENED,
} from './session-view';
import type { TypedText } from './typed-text';

type Unsubscribe = () => void;

/** The most folders that the server follows for one socket. */
const MAX_WATCHED = 1000;

/** Keeps one session's view up to date, across dropped connections and restarts of the server. */
export class SessionClient {
  readonly store = createStore<SessionView>(() => UNOPENED);
  readonly outbox: Outbox;
  readonly #api: SessionApi;
  readonly #watches = new Set<{ folders: readonly string[] }>();
  readonly #filesListeners = new Set<(change: FilesChange) => void>();
  readonly #editListeners = new Set<(edit: AgentEdit) => void>();
  #socket: FrameSocket<Frame> | undefined;
  #firstSeq = 1;

  constructor(api: SessionApi, typed: TypedText) {
    this.#api = api;
    this.outbox = new Outbox(api, typed);
  }

  /** Connects, and stays connected until the answer is called. */
  start(): () => void {
    const running = new AbortController();
    void this.#stayConnected(running.signal);
    this.outbox.start(running.signal);
    return () => running.abort();
  }

  /** Follows the direct children of these folders (`''` is the root), beside those that other callers named. */
  watchFolders(folders: readonly string[]): Unsubscribe {
    const watch = { folders };
    this.#watches.add(watch);
    this.#sendWatches();
    return () => {
      this.#watches.delete(watch);
      // An effect that swaps one set for another must not leave a gap in which changes are missed.
      queueMicrotask(() => this.#sendWatches());
    };
  }

  onFilesChanged(listener: (change: FilesChange) => void): Unsubscribe {
    this.#filesListeners.add(listener);
    return () => void this.#filesListeners.delete(listener);
  }

  /** Edits as they happen; never those that are read from the log. */
  onAgentEdit(listener: (edit: AgentEdit) => void): Unsubscribe {
    this.#editListeners.add(listener);
    return () => void this.#editListeners.delete(listener);
  }

  interrupt(): Promise<void> {
    return this.#api.interrupt();
  }

  async loadEarlier(): Promise<void> {
    const { earlier } = this.store.getState();
    if (earlier === 'none' || earlier === 'loading') return;
    this.store.setState({ earlier: 'loading' });
    const before = this.#firstSeq;
    try {
      const { events, more } = await this.#api.eventsBefore(before);
      if (before !== this.#firstSeq) return;
      this.#firstSeq = events[0]?.seq ?? 1;
      this.store.setState(({ transcript }) => ({
        transcript: prependPage(transcript, events),
        earlier: more ? 'available' : 'none',
      }));
    } catch {
      this.store.setState({ earlier: 'failed' });
    }
  }

  async #stayConnected(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      let gone: boolean;
      try {
        await this.#open(signal);
        gone = (await this.#listen(signal)) === CLOSE_NO_ACCESS;
      } catch (error) {
        if (signal.aborted) return;
        gone = isGone(error);
        this.store.setState({ problem: messageOf(error) });
      }
      if (gone) return this.store.setState({ connection: 'gone' });
      const { connection, state } = this.store.getState();
      if (connection === 'live') failures = 0;
      this.store.setState({ connection: state ? 'reconnecting' : 'connecting' });
      await backOff(failures, signal);
    }
  }

  /** Runs before every connection, because a browser never says why a socket was refused. */
  async #open(signal: AbortSignal): Promise<void> {
    const state = await this.#api.state();
    signal.throwIfAborted();
    const known = this.store.getState();
    // A log that is shorter than what is shown was restored from a backup, and is read afresh.
    if (known.state && known.transcript.lastSeq <= state.seq) return;
    const { events, more } = await this.#api.eventsBefore(state.seq + 1);
    signal.throwIfAborted();
    this.#firstSeq = events[0]?.seq ?? 1;
    const { agentId } = this.#api;
    const start: SessionView = {
      ...UNOPENED,
      connection: known.connection,
      state: stateOf(agentId, state),
      transcript: { ...UNOPENED.transcript, agentId },
    };
    const view = events.reduce((next, event) => applyEvent(next, event, Date.now()), start);
    // A teammate's last event may be long ago, and what the others did since is not needed.
    this.#show({
      ...view,
      transcript: { ...view.transcript, lastSeq: state.seq },
      earlier: more ? 'available' : 'none',
    });
  }

  /** Settles with the close code. */
  #listen(signal: AbortSignal): Promise<number> {
    return new Promise((resolve, reject) => {
      let first = true;
      const abort = (): void => {
        socket.close();
        reject(signal.reason);
      };
      const path = this.#api.streamPath(this.store.getState().transcript.lastSeq);
      const socket = new FrameSocket(path, sessionFrame, {
        onOpen: () => this.#sendWatches(),
        onFrames: (frames) => {
          this.#receive(frames, first);
          first = false;
        },
        onLost: (code) => {
          signal.removeEventListener('abort', abort);
          resolve(code);
        },
      });
      signal.addEventListener('abort', abort, { once: true });
      this.#socket = socket;
    });
  }

  #receive(frames: readonly Frame[], first: boolean): void {
    const before = this.store.getState();
    // A new connection replays the reply and output in progress from their start.
    let view = first ? { ...before, progress: NO_PROGRESS } : before;
    const edits: AgentEdit[] = [];
    for (const frame of frames) {
      const next = applyFrame(view, frame, Date.now());
      const edit = view.connection === 'live' && next !== view && agentEditIn(frame);
      if (edit) edits.push(edit);
      view = next;
    }
    this.#show(view);

    const change = filesChangeIn(frames);
    change.all ||= before.connection === 'reconnecting' && view.connection === 'live';
    if (change.all || change.paths.length > 0) for (const listener of this.#filesListeners) listener(change);
    for (const edit of edits) for (const listener of this.#editListeners) listener(edit);
  }

  #show(view: SessionView): void {
    this.store.setState(view);
    this.outbox.confirm((id) => isQueued(view.state, id) || hasMessage(view.transcript, id));
  }

  #sendWatches(): void {
    const folders = new Set([...this.#watches].flatMap((watch) => watch.folders));
    this.#socket?.send({ type: 'watch', folders: [...folders].slice(0, MAX_WATCHED) });
  }
}
