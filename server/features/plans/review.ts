// What people do to a plan. Each step checks and appends without yielding, so two people cannot both win.
import { isDeepStrictEqual } from 'node:util';
import type { Author, User } from '@/lib/protocol/accounts';
import { type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import type {
  NewComment,
  NewReview,
  NextMode,
  PlanEdit,
  PlanOutcome,
  PlanState,
  PlanStatus,
} from '@/lib/protocol/plans';
import { findRights } from '@/server/auth/access';
import type { Database } from '@/server/db/database';
import { Origins } from '@/server/features/audit';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import { nearestAllowed } from './allowed-modes';
import {
  approvedPaths,
  isModeChange,
  type Plan,
  readPlan,
  type Remark,
  type Round,
  textOf,
  type Version,
} from './plan';
import { approvers, discount, hasLapsed, quorumOf } from './tally';

const CLOSED: Record<Exclude<PlanStatus, 'pending'>, string> = {
  approved: 'This plan has already been approved.',
  changes_requested: 'Changes to this plan have been requested. Wait for the next version.',
  rejected: 'This plan has been rejected.',
  withdrawn: 'This plan was withdrawn from review. The agent has to send it again.',
};

/** One request's view of a session's review. */
export class Review {
  readonly #plan: Plan;
  /** The newest version. */
  readonly #version: number;

  constructor(
    private readonly database: Database,
    private readonly session: Session,
  ) {
    this.#plan = readPlan(database, session.id);
    this.#version = this.#plan.versions.length;
    if (this.#version === 0) throw new Refusal(404, 'no_plan', 'This session has no plan yet.');
  }

  text(version: number): string {
    const text = textOf(this.#plan, version);
    if (text === undefined) throw new Refusal(404, 'not_found', 'The plan has no such version.');
    return text;
  }

  stateFor(user: User): PlanState {
    const rights = findRights(this.database, user, this.session.row);
    const { id, projectId, owner, mode, status, title } = this.session.state();
    const plan = this.#plan;
    const version = this.#version;
    const quorum = quorumOf(this.database, this.session.row);
    const { widens, person, reason } = this.#proposal ?? {};
    const state: PlanState = {
      version,
      text: this.text(version),
      // A private session's title is the start of its first message.
      session: { id, projectId, owner, mode, status, title: rights ? title : null },
      rights: { view: rights !== undefined, drive: rights?.drive ?? false },
      status: this.#status,
      paths: this.#paths,
      approvedPaths: approvedPaths(plan),
      widening: widens ? { person, reason } : undefined,
      approvals: {
        required: quorum.required,
        given: approvers(plan, quorum).length,
        yours: discount(plan, quorum, version, user.id),
      },
      nextMode:
        this.#status === 'pending' ? this.#modeOf(version) : nearestAllowed(this.database, plan.nextMode),
      takesComments: this.#takesComments,
      versions: plan.versions.map((made) => ({
        ...placeOf(made),
        editor: made.person,
        paths: made.paths,
        widens: made.type === 'plan.proposed' && made.widens === true,
        nextMode: this.#modeOf(made.planVersion),
        modeOnly: isModeChange(plan, made),
      })),
      comments: [],
      reviews: [],
    };
    for (const remark of plan.remarks) {
      const said = { ...placeOf(remark), person: remark.person };
      if (remark.type === 'plan.commented') {
        state.comments.push({ ...said, text: remark.text, lines: remark.lines });
      } else if (remark.type === 'plan.reviewed') {
        const { decision, comment } = remark;
        const lapsed = said.version === version && hasLapsed(plan, quorum, said.person.id);
        const why = lapsed ? 'lapsed' : discount(plan, quorum, said.version, said.person.id);
        const discounted = decision === 'approve' ? why : undefined;
        state.reviews.push({ ...said, decision, comment, discounted });
      }
    }
    return state;
  }

  /** Any version takes comments, so that one is not lost because somebody else was quicker. */
  comment({ version, text, lines }: NewComment, person: Author): void {
    const count = this.text(version).split('\n').length;
    if (lines && (lines.first > lines.last || lines.last > count)) {
      const message = `Version ${version} has lines 1 to ${count}, and ${lines.first} to ${lines.last} is not a range of them.`;
      throw new Refusal(400, 'invalid_request', message);
    }
    if (!this.#takesComments) {
      const message =
        this.#status === 'pending'
          ? 'Only the paths are under review. Give a comment with your decision.'
          : 'The review is over, so this plan takes no more comments.';
      throw new Refusal(409, 'review_closed', message);
    }
    this.#append({ type: 'plan.commented', planVersion: version, text, lines, person }, person);
  }

  edit({ version, text, paths: wanted }: PlanEdit, person: Author): void {
    this.#requireOpen(version, person);
    const paths = wanted === undefined ? this.#paths : (wanted ?? undefined);
    const sameText = text === this.text(version);
    if (sameText && isDeepStrictEqual(paths, this.#paths)) return;
    // The agent does not wait for this review, so it would work on to the earlier text.
    if (!sameText && this.#proposal?.person)
      throw new Refusal(409, 'paths_only', "Only the plan's paths are under review, so its text must stay.");
    this.#append(this.#nextVersion({ text, paths }, this.#modeOf(this.#version), person), person);
  }

  /** Approvals cover the mode that they lead to, so during a review another mode is another version. */
  versionForMode(nextMode: NextMode, person: Author): EventPayload[] {
    if (this.#status !== 'pending' || this.#proposal?.widens) return [];
    if (nextMode === this.#modeOf(this.#version)) return [];
    return [this.#nextVersion({ text: this.text(this.#version), paths: this.#paths }, nextMode, person)];
  }

  judge({ version, decision, comment }: NewReview, person: Author): void {
    this.#requireOpen(version, person);
    const review: EventPayload = {
      type: 'plan.reviewed',
      planVersion: this.#version,
      decision,
      comment: comment || undefined,
      person,
    };
    if (decision === 'changes') this.#decide('changes_requested', person, [review]);
    else if (decision === 'reject') this.#decide('rejected', person, [review]);
    else if (this.#decidingApprover(person)) this.#decide('approved', person, [review]);
    else this.#append(review, person);
  }

  /** Approves a waiting plan whose approvals are enough now that the project asks for fewer. */
  recount(): void {
    const person = this.#status === 'pending' && this.#decidingApprover();
    if (person) this.#decide('approved', person, []);
  }

  get #proposal(): Round['proposal'] | undefined {
    return this.#plan.rounds.at(-1)?.proposal;
  }

  get #paths(): string[] | undefined {
    return this.#plan.versions.at(-1)?.paths;
  }

  get #approvalId(): string | undefined {
    return this.session.log.activity.pending.find(({ request }) => request.kind === 'plan')?.approvalId;
  }

  get #status(): PlanStatus {
    return this.#plan.rounds.at(-1)?.decision?.outcome ?? (this.#approvalId ? 'pending' : 'withdrawn');
  }

  /** Comments reach the agent, and a reviewer has no say over an agent that is at work. */
  get #takesComments(): boolean {
    if (this.#proposal?.widens) return this.#status === 'pending' && !this.#proposal.person;
    return this.session.policy.mode === 'plan' && this.#status !== 'approved';
  }

  #decidingApprover(next?: Author): Author | undefined {
    const quorum = quorumOf(this.database, this.session.row);
    const people = approvers(this.#plan, quorum, next);
    return people.length >= quorum.required ? people.at(-1) : undefined;
  }

  #modeOf(version: number): NextMode {
    return nearestAllowed(this.database, this.#plan.versions[version - 1]?.nextMode ?? this.#plan.nextMode);
  }

  #nextVersion(content: Pick<Version, 'text' | 'paths'>, nextMode: NextMode, person: Author): EventPayload {
    return { type: 'plan.edited', planVersion: this.#version + 1, ...content, nextMode, person };
  }

  /** Whoever has only changed the mode since that version knows the newest. */
  #requireOpen(version: number, person: Author): void {
    const isKnown = (made: Version): boolean => made.userId === person.id && isModeChange(this.#plan, made);
    if (version > this.#version || !this.#plan.versions.slice(version).every(isKnown)) {
      const message = `The plan is at version ${this.#version}, not ${version}. Read that one first.`;
      throw new Refusal(409, 'stale_version', message);
    }
    const status = this.#status;
    if (status !== 'pending') throw new Refusal(409, 'review_closed', CLOSED[status]);
  }

  #append(event: EventPayload, person: Author): void {
    this.session.log.append(MAIN_AGENT, [event], person.id);
  }

  /** The review, the change of mode and the answer to the agent's call are one transaction. */
  #decide(outcome: PlanOutcome, person: Author, before: EventPayload[]): void {
    const { policy, waits } = this.session;
    const events: EventPayload[] = [
      ...before,
      { type: 'plan.decided', planVersion: this.#version, outcome, person },
    ];
    if (outcome === 'approved' && !this.#proposal?.widens) {
      const mode = this.#modeOf(this.#version);
      const chooser = new Origins(this.database).chooserAfterPlan(this.session.id, mode);
      events.push({ type: 'stance.changed', ...policy, mode, person: chooser });
    }
    waits.answer(
      this.#approvalId ?? '',
      { decision: outcome === 'approved' ? 'allow' : 'deny' },
      person,
      events,
    );
  }
}

function placeOf({ seq, at, planVersion }: Version | Remark): { seq: number; at: string; version: number } {
  return { seq, at, version: planVersion };
}
