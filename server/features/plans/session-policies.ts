// Every start of a session and every change of its mode passes through here.
import { isDeepStrictEqual } from 'node:util';
import { type Author, authorOf } from '@/lib/protocol/accounts';
import { type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import { MODE_NAMES, type ModeChoice } from '@/lib/protocol/modes';
import { type Mode, mode as modeSchema, type SessionPolicy } from '@/lib/protocol/permissions';
import type { NextMode } from '@/lib/protocol/plans';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findProject, setPlanApprovals } from '@/server/db/projects';
import {
  findSession,
  sessionIdsWithStatus,
  type SessionRow,
  sessionsOutsidePlanMode,
} from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import type { RuleBook } from '@/server/permissions/rule-book';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import type { Opening, Sessions } from '@/server/session/sessions';
import { nearestAllowed, readAllowedModes } from './allowed-modes';
import { Review } from './review';
import { hasRequiredApprovals, requiredApprovals } from './tally';

export class SessionPolicies {
  constructor(
    private readonly database: Database,
    private readonly repository: Pick<RuleBook, 'defaultModeOf'>,
  ) {}

  /** What a new session can ask for, or a session can change to. */
  choices(session?: SessionRow): ModeChoice[] {
    return modeSchema.options.map((mode) => ({ mode, refusal: this.#refusal(mode, session)?.message }));
  }

  /** A repository's wish gives way to what the admin allows. */
  async defaultMode(projectId: string): Promise<Mode> {
    const preferred = (await this.repository.defaultModeOf(projectId)) ?? 'sandbox';
    return preferred === 'plan' ? preferred : nearestAllowed(this.database, preferred);
  }

  /** Where plans need approvals, the mode that was asked for is kept for afterwards. */
  async opening(projectId: string, wanted?: Mode): Promise<Opening> {
    const mode = wanted ?? (await this.defaultMode(projectId));
    this.#require(mode);
    if (mode === 'plan' || requiredApprovals(this.database, projectId) === 0) return { mode, events: [] };
    return { mode: 'plan', events: mode === 'sandbox' ? [] : [{ type: 'plan.configured', nextMode: mode }] };
  }

  /** It holds from the next call on, and a call that waits for approval is judged again. */
  change(session: Session, changes: Partial<SessionPolicy>, userId: string): void {
    const policy = { ...session.policy, ...changes };
    this.#require(policy.mode, session.row);
    if (isDeepStrictEqual(policy, session.policy)) return;
    const person = this.#person(userId);
    // Leaving plan mode ends the review of a plan, and entering it that of wider paths.
    const endsReview = (policy.mode === 'plan') !== (session.policy.mode === 'plan');
    session.log.append(MAIN_AGENT, [{ type: 'stance.changed', ...policy, person }], userId);
    if (endsReview) session.waits.withdrawAll('plan');
  }

  chooseNextMode(session: Session, nextMode: NextMode, person: Author): void {
    this.#require(nextMode);
    const underReview = session.log.activity.pending.some(({ request }) => request.kind === 'plan');
    const version = underReview ? new Review(this.database, session).versionForMode(nextMode, person) : [];
    session.log.append(MAIN_AGENT, [{ type: 'plan.configured', nextMode }, ...version], person.id);
  }

  /** Moves every session out of a mode that it may no longer be in. */
  enforce(sessions: Sessions, userId?: string): void {
    const person = this.#person(userId);
    // This runs at every start, over all stored sessions, and most projects and modes restrict none.
    const free = new Map<string, boolean>();
    for (const row of sessionsOutsidePlanMode(this.database)) {
      const kind = `${row.projectId} ${row.mode}`;
      if (!free.has(kind)) free.set(kind, this.#isFree(row));
      if (free.get(kind)) continue;
      const events = this.#correction(row, person);
      const session = events.length > 0 ? sessions.find(row.id) : undefined;
      session?.log.append(MAIN_AGENT, events, userId);
      if (session?.policy.mode === 'plan') session.waits.withdrawAll('plan');
    }
  }

  #isFree({ projectId, mode }: SessionRow): boolean {
    if (mode === 'plan') return true;
    return requiredApprovals(this.database, projectId) === 0 && nearestAllowed(this.database, mode) === mode;
  }

  #person(userId: string | undefined): Author | undefined {
    const user = userId === undefined ? undefined : findUser(this.database, userId);
    return user && authorOf(user);
  }

  #correction(row: SessionRow, person: Author | undefined): EventPayload[] {
    const { mode: current, readOnly, offline } = row;
    if (current === 'plan') return [];
    const move = (mode: Mode, text: string): EventPayload[] => [
      { type: 'stance.changed', mode, readOnly, offline, person },
      { type: 'notice.posted', level: 'warning', text },
    ];
    if (!hasRequiredApprovals(this.database, row)) {
      const text = `The session is now in plan mode. ${this.#needsPlan(row)}`;
      return [...move('plan', text), { type: 'plan.configured', nextMode: current }];
    }
    const allowed = nearestAllowed(this.database, current);
    if (allowed === current) return [];
    const text = `An admin has forbidden the mode ${MODE_NAMES[current]}, so the session is now in ${MODE_NAMES[allowed]}.`;
    return move(allowed, text);
  }

  #require(mode: Mode, session?: SessionRow): void {
    const refusal = this.#refusal(mode, session);
    if (refusal) throw refusal;
  }

  #refusal(mode: Mode, session?: SessionRow): Refusal | undefined {
    if (!readAllowedModes(this.database).includes(mode)) {
      return new Refusal(403, 'mode_forbidden', `An admin has not allowed the mode ${MODE_NAMES[mode]}.`);
    }
    if (mode === 'plan' || !session || hasRequiredApprovals(this.database, session)) return undefined;
    return new Refusal(403, 'plan_required', this.#needsPlan(session));
  }

  #needsPlan({ projectId }: SessionRow): string {
    const required = requiredApprovals(this.database, projectId);
    const people = required === 1 ? 'someone' : `${required} people`;
    return `This project needs a plan approved by ${people} other than the session's owner.`;
  }
}

/** Sets how many approvals a project's plans need. It holds at once, for the sessions that exist too. */
export function requirePlanApprovals(
  { database, sessions, policies }: Core & { policies: SessionPolicies },
  projectId: string,
  required: number,
  person: Author,
): void {
  const project = findProject(database, projectId);
  if (!project || project.planApprovals === required) return;
  database.transaction(() => {
    setPlanApprovals(database, projectId, required);
    recordAudit(database, {
      category: 'settings',
      action: 'plan-approvals.changed',
      subject: `Approvals that a plan needs: ${required}`,
      person,
      projectId,
      details: { before: project.planApprovals, after: required },
    });
  });
  policies.enforce(sessions, person.id);

  for (const id of sessionIdsWithStatus(database, ['waiting'])) {
    const session = findSession(database, id)?.projectId === projectId ? sessions.find(id) : undefined;
    if (!session?.log.activity.pending.some(({ request }) => request.kind === 'plan')) continue;
    const text = `${person.name} changed the number of approvals that a plan needs to ${required}.`;
    session.log.notify('info', text, person.id);
    new Review(database, session).recount();
  }
}
