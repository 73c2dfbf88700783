import type { Author } from '@/lib/protocol/accounts';
import { addUsage, type Usage } from '@/lib/protocol/content';
import { type EventType, MAIN_AGENT, type PayloadOf } from '@/lib/protocol/events';
import { isReadOnly, type SessionPolicy } from '@/lib/protocol/permissions';
import type { SessionState } from '@/lib/protocol/sessions';
import { cutMiddle } from '@/lib/text/cut';
import type { StopCause } from '@/server/agent/agent';
import type { Database } from '@/server/db/database';
import { sessionUsage } from '@/server/db/model-calls';
import { findSummary, sessionReader, type SessionRow, updateSession } from '@/server/db/sessions';
import { statusOf } from '@/server/log/activity';
import { SessionLog } from '@/server/log/session-log';
import { toPending, Waits } from '@/server/log/waits';
import { newId } from '@/server/platform/ids';
import { notFound } from '@/server/platform/refusal';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { Agents, type SetUpAgent } from './agents';
import { archived } from './archived-workspace';
import { Authority } from './authority';
import { SessionNetwork } from './network';
import type { Workspace } from './workspace';

const TITLE_CHARS = 80;
/** These change nothing in `state()` but the usage, which can wait a moment. */
const OF_A_STEP = new Set<EventType>(['model.replied', 'tool.started', 'tool.finished', 'reminder.added']);
const USAGE_DELAY_MS = 200;
/** The state is sent whole at every change, and a socket is dropped for a frame of many long messages. */
const QUEUED_CHARS = 10_000;

type Message = Omit<PayloadOf<'message.queued'>, 'type' | 'messageId' | 'author'> & { id?: string };

export type Closing = 'deleted' | 'unloaded';

export interface SessionWatcher {
  /** Is shown to the others as present. */
  person?: Author;
  /** `state()` may have changed. */
  changed(): void;
  closed(why: Closing): void;
}

/** A session in memory: its log, its workspace and its agents. */
export class Session {
  readonly id: string;
  readonly log: SessionLog;
  readonly waits: Waits;
  readonly network: SessionNetwork;
  readonly agents: Agents;
  readonly authority: Authority;
  readonly #readRow: () => SessionRow | undefined;
  readonly #watchers = new Set<SessionWatcher>();
  readonly #atStop: (() => void)[] = [];
  readonly #atClose: (() => void)[] = [];
  /** It has left memory, and must not be written to. */
  closed = false;
  #usage: Usage;
  #usageDue?: NodeJS.Timeout;

  constructor(
    private readonly database: Database,
    row: SessionRow,
    readonly workspace: Workspace,
    outbound: Outbound,
    setUpAgent: SetUpAgent,
  ) {
    this.id = row.id;
    this.#readRow = sessionReader(database, row.id);
    this.log = new SessionLog(database, row);
    this.waits = new Waits(database, this.log);
    this.authority = new Authority(database, this);
    this.agents = new Agents(database, this.log, setUpAgent);
    this.network = new SessionNetwork(this, workspace, outbound);
    this.onClose(() => this.network.close());
    this.#usage = sessionUsage(database, row.id);
    this.onClose(workspace.onState(() => this.#changed()));
    this.log.subscribe((frame) => {
      if ('usage' in frame) this.#usage = addUsage(this.#usage, frame.usage);
      if (frame.type === 'stance.changed' && isReadOnly(frame)) void workspace.stopAgents();
      if (!('seq' in frame)) return;
      if (!OF_A_STEP.has(frame.type)) this.#changed();
      else if ('usage' in frame) this.#usageDue ??= setTimeout(() => this.#changed(), USAGE_DELAY_MS).unref();
    });
  }

  get row(): SessionRow {
    const row = this.#readRow();
    if (!row) throw notFound('session');
    return row;
  }

  get policy(): SessionPolicy {
    const { mode, readOnly, offline } = this.row;
    return { mode, readOnly, offline };
  }

  /** Whether nothing would notice if it left memory. */
  get dormant(): boolean {
    const busy =
      ['running', 'waiting'].includes(statusOf(this.log.activity)) ||
      this.workspace.state.phase === 'starting' ||
      this.workspace.lock.busy ||
      this.network.inUse;
    return !busy && this.#watchers.size === 0;
  }

  state(): SessionState {
    const summary = findSummary(this.database, this.id);
    if (!summary) throw notFound('session');
    const { endpointId, modelSize } = this.row;
    const { todos, queued, pending, contextTokens } = this.log.activity;
    return {
      ...summary,
      seq: this.log.seq,
      todos,
      ...this.policy,
      pending: pending.map(toPending),
      queued: queued
        .filter(({ agentId }) => agentId === MAIN_AGENT)
        .map(({ messageId, text, author, source, mail, images, selection }) => ({
          messageId,
          text: cutMiddle(text, QUEUED_CHARS),
          author,
          source,
          mail,
          images,
          selection,
        })),
      queuedForTeammates: queued
        .filter(({ agentId, author }) => agentId !== MAIN_AGENT && author)
        .map(({ agentId, messageId, text, author }) => ({
          agentId,
          messageId,
          text: cutMiddle(text, QUEUED_CHARS),
          author,
        })),
      atWork: this.agents.withWork(),
      model: { endpointId, size: modelSize },
      usage: this.#usage,
      contextTokens,
      sandbox: this.workspace.state,
      present: this.#present(),
    };
  }

  /** Returns the function that stops watching. */
  watch(watcher: SessionWatcher): () => void {
    this.#watchers.add(watcher);
    if (watcher.person) this.#changed();
    return () => {
      if (this.#watchers.delete(watcher) && watcher.person && !this.closed) this.#changed();
    };
  }

  /** Keeps it in memory until the returned function is called. */
  hold(): () => void {
    return this.watch({ changed() {}, closed() {} });
  }

  /** Called when the session is stopped, also while no turn runs. */
  onStop(listener: () => void): void {
    this.#atStop.push(listener);
  }

  onClose(undo: (() => void) | undefined): void {
    if (undo) this.#atClose.push(undo);
  }

  /** Stores a person's message and wakes the agent. Returns the message's id. */
  send({ id: messageId = newId(), ...message }: Message, author: Author): string {
    if (this.row.archivedAt) throw archived();
    if (!this.log.hasMessage(messageId)) {
      this.log.append(MAIN_AGENT, [{ type: 'message.queued', messageId, ...message, author }], author.id);
      if (this.row.title === null && message.text.trim())
        this.rename(titleFrom(this.log.mask.secrets().mask(message.text)));
    }
    this.wake();
    return messageId;
  }

  /** Records that a person changed these files, so that an agent which has read them is told. */
  noteEdits(paths: string[], userId: string): void {
    this.log.append(MAIN_AGENT, [{ type: 'files.edited', paths }], userId);
  }

  rename(title: string | null): void {
    updateSession(this.database, this.id, { title });
    this.#changed();
  }

  wake(): void {
    this.agents.wake();
  }

  async stop(by?: StopCause): Promise<void> {
    // What waits joins the history at Stop, and the loss of a right may not have been enforced yet.
    this.authority.withholdMessages();
    for (const listener of this.#atStop) listener();
    await this.agents.stop(by);
    this.waits.withdrawAll('network');
  }

  /** Halts its agents without ending their turns, and dismisses its watchers. */
  async close(why: Closing): Promise<void> {
    this.closed = true;
    for (const undo of this.#atClose.splice(0)) undo();
    for (const watcher of this.#watchers) watcher.closed(why);
    this.#watchers.clear();
    await this.agents.close();
  }

  #present(): Author[] {
    const people = [...this.#watchers].flatMap(({ person }) => person ?? []);
    return [...new Map(people.map(({ id, name }) => [id, { id, name }])).values()];
  }

  #changed(): void {
    clearTimeout(this.#usageDue);
    this.#usageDue = undefined;
    for (const watcher of this.#watchers) watcher.changed();
  }
}

export function titleFrom(text: string): string {
  const line = text.trimStart().slice(0, 1000).split('\n', 1).join('').trim();
  const letters = Array.from(new Intl.Segmenter().segment(line), ({ segment }) => segment);
  return letters.length > TITLE_CHARS ? `${letters.slice(0, TITLE_CHARS - 1).join('')}…` : line;
}
