import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { User } from '@/lib/protocol/accounts';
import type { RuleSet } from '@/lib/protocol/permissions';
import type { ReplayResult } from '@/lib/protocol/replay';
import { sessionsVisibleTo } from '@/server/auth/access';
import type { Database } from '@/server/db/database';
import { requireParsable, type RuleBook } from '@/server/permissions/rule-book';
import type { Layers } from '@/server/permissions/rules/compile';
import { packageFile } from '@/server/platform/package-files';
import { Refusal } from '@/server/platform/refusal';
import { sessionsAfter } from './past-decisions';
import type { Cohort, Proposal } from './replay';
import type { ReplayJob } from './worker';

const MAX_WAITING = 8;
const SESSIONS_PER_SLICE = 20;
/** Judging makes little but short-lived objects, which a roomy young heap collects less often. */
const YOUNG_HEAP_MB = 96;

interface ReplayOrder {
  user: User;
  /** Without it, the rules are the organisation's. */
  projectId?: string;
  rules: RuleSet;
}

/** Runs replays one at a time, each on a thread of its own, so that they never take more than one core. */
export class Replays {
  readonly #inTurn = pLimit(1);
  readonly #wanted = new Set<AbortSignal>();

  constructor(
    private readonly database: Database,
    private readonly ruleBook: RuleBook,
  ) {}

  async run(order: ReplayOrder, signal: AbortSignal): Promise<ReplayResult> {
    const { projectId: id, rules } = order;
    const owner =
      id === undefined ? ({ layer: 'organisation' } as const) : ({ layer: 'project', id } as const);
    // As in a save, ask rules keep their marks unless others are given.
    const maintainerOnly = rules.maintainerOnly ?? this.ruleBook.get(owner).maintainerOnly;
    const proposal: Proposal = { layer: owner.layer, rules: { ...rules, maintainerOnly } };
    requireParsable({ [proposal.layer]: proposal.rules });
    if ([...this.#wanted].filter(({ aborted }) => !aborted).length > MAX_WAITING) {
      throw new Refusal(
        429,
        'too_many_replays',
        `${MAX_WAITING} replays are waiting already. Try again shortly.`,
      );
    }
    this.#wanted.add(signal);
    return this.#inTurn(async () => {
      const cohorts = await this.#cohorts(order, signal);
      return onThread({ databaseFile: this.database.$client.name, proposal, cohorts }, signal);
    }).finally(() => this.#wanted.delete(signal));
  }

  async #cohorts({ user, projectId }: ReplayOrder, signal: AbortSignal): Promise<Cohort[]> {
    const cohorts = new Map<string, Cohort>();
    const layersOfProject = new Map<string, Layers>();
    const visible = sessionsVisibleTo(user);
    for (let after: string | undefined = ''; after !== undefined; await setImmediate()) {
      signal.throwIfAborted();
      const slice = sessionsAfter(this.database, { after, projectId, visible }, SESSIONS_PER_SLICE);
      for (const { session, isVisible } of slice) {
        const shared =
          layersOfProject.get(session.projectId) ??
          (await this.ruleBook.layersAround({ layer: 'project', id: session.projectId }));
        layersOfProject.set(session.projectId, shared);
        const own = this.ruleBook.get({ layer: 'session', id: session.id });
        const key = `${session.projectId} ${own.version}`;
        const cohort: Cohort = cohorts.get(key) ?? { layers: { ...shared, session: own }, sessions: [] };
        const { id, title, readOnly, offline } = session;
        cohort.sessions.push({ id, title, readOnly, offline, isVisible });
        cohorts.set(key, cohort);
      }
      after = slice.at(-1)?.session.id;
    }
    return [...cohorts.values()];
  }
}

async function onThread(job: ReplayJob, signal: AbortSignal): Promise<ReplayResult> {
  const worker = new Worker(packageFile('dist', 'replay.js'), {
    workerData: job,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  });
  try {
    const [result] = await once(worker, 'message', { signal });
    return result;
  } finally {
    await worker.terminate();
  }
}
