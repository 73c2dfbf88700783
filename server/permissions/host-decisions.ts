import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Decision, JudgedCall } from '@/lib/protocol/permissions';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { SessionLog } from '@/server/log/session-log';
import type { Waits } from '@/server/log/waits';
import { orAbort } from '@/server/platform/abort';
import { Refusal } from '@/server/platform/refusal';
import { authorityOf, type Destination } from '@/server/sandbox/network/destination';
import type { Outbound } from '@/server/sandbox/network/outbound';
import type { Gate, PermissionRequest } from './gate';

/** Clients such as pip drop a connection that waits, and try again. Their card stays up in between. */
const RETRY_MS = 5000;
const MAX_CARDS = 20;
const ENDED = AbortSignal.abort();

/** A command with its jobs, or one call of a tool. What a person allows or denies "once" holds for all its connections. */
export class Asker {
  /** The approval that was answered, by host. */
  readonly answers = new Map<string, string>();
  readonly recorded = new Set<string>();
  /** Dropped at its end. An asker is kept for its jobs, and this would keep its whole call in memory. */
  #running?: { onWait?: (waiting: boolean) => void; ending?: AbortController };
  #waiting = 0;

  constructor(
    readonly gate: Gate,
    onWait?: (waiting: boolean) => void,
  ) {
    this.#running = { onWait };
  }

  get ended(): AbortSignal {
    if (!this.#running) return ENDED;
    const { signal } = (this.#running.ending ??= new AbortController());
    setMaxListeners(0, signal);
    return signal;
  }

  end(): void {
    const ending = this.#running?.ending;
    this.#running = undefined;
    ending?.abort();
  }

  /** For a call that was itself allowed to reach this destination: nobody is asked again, nor is it stored twice. */
  inherit(destination: Destination, approvalId: string | undefined): void {
    if (approvalId) this.answers.set(destination.host, approvalId);
    this.recorded.add(`allow ${authorityOf(destination)}`);
  }

  /** Counts it as waiting for a person until `wait` settles. */
  async during(wait: Promise<unknown>): Promise<void> {
    if (this.#waiting++ === 0) this.#running?.onWait?.(true);
    await wait.catch(() => {});
    if (--this.#waiting === 0) this.#running?.onWait?.(false);
  }
}

/** The judging of one host, which all connections to it share. */
interface Inquiry {
  askers: Set<Asker>;
  connections: Set<symbol>;
  /** The last connection to leave. */
  latest?: symbol;
  asked: Promise<void>;
  decided: Promise<Decision>;
  abandon(): void;
}

export function callTo(destination: Destination): JudgedCall {
  return { tool: 'WebFetch', input: { url: `https://${authorityOf(destination)}` }, cwd: WORKSPACE };
}

/** Decides which hosts a session may reach, with one card for each host however many connections wait. */
export class HostDecisions {
  readonly #inquiries = new Map<string, Inquiry>();

  constructor(
    private readonly log: SessionLog,
    private readonly waits: Waits,
    private readonly outbound: Outbound,
  ) {}

  async decide(destination: Destination, asker: Asker, gone: AbortSignal): Promise<Decision> {
    const approvalId = asker.answers.get(destination.host);
    const decision = approvalId
      ? (await asker.gate.permit({ ...permissionRequestFor(destination, this.outbound), approvalId }, gone))
          .decision
      : await this.#join(destination, asker, gone);
    this.record(destination, asker, decision);
    return decision;
  }

  /** An install makes hundreds of connections, so an outcome is stored once for each asker and destination. */
  record(destination: Destination, { gate, recorded }: Asker, decision: Decision): void {
    const key = `${decision.outcome} ${authorityOf(destination)}`;
    if (recorded.has(key)) return;
    recorded.add(key);
    this.log.append(
      gate.agentId,
      [{ type: 'network.decided', ...destination, decision }],
      decision.person?.id,
    );
  }

  close(): void {
    for (const inquiry of this.#inquiries.values()) inquiry.abandon();
  }

  async #join(destination: Destination, asker: Asker, gone: AbortSignal): Promise<Decision> {
    gone.throwIfAborted();
    const inquiry = this.#inquiries.get(destination.host) ?? this.#inquire(destination, asker.gate);
    const connection = Symbol(destination.host);
    inquiry.askers.add(asker);
    inquiry.connections.add(connection);
    const wait = orAbort(inquiry.decided, gone);
    void inquiry.asked.then(() => asker.during(wait));
    try {
      return await wait;
    } finally {
      inquiry.connections.delete(connection);
      if (gone.aborted) void abandonUnlessRetried(inquiry, connection, asker);
    }
  }

  #inquire(destination: Destination, gate: Gate): Inquiry {
    const { host } = destination;
    const control = new AbortController();
    const askers = new Set<Asker>();
    let approvalId: string | undefined;
    let onAsked = (): void => {};
    const asked = new Promise<void>((resolve) => (onAsked = resolve));
    const finish = (): boolean => this.#inquiries.get(host) === inquiry && this.#inquiries.delete(host);

    const plain = permissionRequestFor(destination, this.outbound);
    const wanted: PermissionRequest = {
      ...plain,
      request: (card) => {
        if (this.log.activity.pending.length < MAX_CARDS) return plain.request(card);
        throw new Refusal(429, 'too_many_hosts', `${MAX_CARDS} requests are waiting for an answer already.`);
      },
      onAsk(id) {
        approvalId = id;
        onAsked();
      },
    };
    const decided = gate
      .permit(wanted, control.signal)
      .then(({ decision }) => {
        for (const asker of askers) {
          if (approvalId && decision.by === 'person') asker.answers.set(host, approvalId);
          this.record(destination, asker, decision);
        }
        return decision;
      })
      .finally(finish);
    const abandon = (): void => {
      if (!finish()) return;
      control.abort();
      if (approvalId) this.waits.withdraw(approvalId);
    };
    const inquiry: Inquiry = { askers, connections: new Set(), asked, decided, abandon };
    this.#inquiries.set(host, inquiry);
    return inquiry;
  }
}

async function abandonUnlessRetried(inquiry: Inquiry, connection: symbol, asker: Asker): Promise<void> {
  inquiry.latest = connection;
  await sleep(RETRY_MS, undefined, { signal: asker.ended, ref: false }).catch(() => {});
  if (inquiry.connections.size === 0 && inquiry.latest === connection) inquiry.abandon();
}

function permissionRequestFor(destination: Destination, outbound: Outbound): PermissionRequest {
  return {
    call: async () => callTo(destination),
    request: async (card) => ({
      kind: 'network',
      ...destination,
      ...card,
      privateHost: await outbound.privacyOf(destination),
    }),
  };
}
