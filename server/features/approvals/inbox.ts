import type { User } from '@/lib/protocol/accounts';
import type { Inbox, InboxEntry } from '@/lib/protocol/approvals';
import { passes, requireApproval, requireProject, requireSession } from '@/server/auth/access';
import type { AccessChanges } from '@/server/auth/access-changes';
import { offersTo } from '@/server/auth/session-people';
import { onApprovalsChange, type WaitingApproval, waitingApprovals } from '@/server/db/approvals';
import type { Database } from '@/server/db/database';
import { approvers, discount, quorumOf, readPlan } from '@/server/features/plans';
import { toPending } from '@/server/log/waits';
import { Listeners } from '@/server/platform/listeners';

type Rights = InboxEntry['rights'];
/** `yours`: it is addressed to the person. `others`: they may step in. */
type Concern = 'yours' | 'others' | 'none';

/** What waits across all sessions, as far as each person can act on it. */
export class ApprovalInbox {
  readonly #listeners = new Listeners();
  #waiting?: WaitingApproval[];
  #tellingSoon = false;

  constructor(
    private readonly database: Database,
    accessChanges: AccessChanges,
  ) {
    const changed = (): void => {
      this.#waiting = undefined;
      // This may run inside the transaction that makes the change.
      if (!this.#tellingSoon) setImmediate(() => this.#tell());
      this.#tellingSoon = true;
    };
    onApprovalsChange(database, changed);
    accessChanges.subscribe(changed);
  }

  of(user: User): Inbox {
    return { approvals: this.#entriesFor(user), handovers: offersTo(this.database, user) };
  }

  #entriesFor(user: User): InboxEntry[] {
    this.#waiting ??= waitingApprovals(this.database);
    return this.#waiting.flatMap((waiting) => {
      const { event, session, project, owner } = waiting;
      const rights = this.#rightsOf(user, waiting);
      const concern = this.#concern(user, waiting, rights);
      if (concern === 'none') return [];
      // A private session's title is the start of its first message, which the card does not need.
      const title = rights.view ? session.title : null;
      const addressed = concern === 'yours';
      return { ...toPending(event), project, session: { id: session.id, owner, title }, addressed, rights };
    });
  }

  /** Somebody's entries may have changed. Returns the function that unsubscribes. */
  onChange(listener: () => void): () => void {
    return this.#listeners.subscribe(listener);
  }

  #tell(): void {
    this.#tellingSoon = false;
    this.#listeners.announce();
  }

  #rightsOf(user: User, { session }: WaitingApproval): Rights {
    return {
      view: passes(() => requireSession(this.database, user, session.id, 'view')),
      drive: passes(() => requireSession(this.database, user, session.id, 'drive')),
      maintain: passes(() => requireProject(this.database, user, session.projectId, 'manage')),
    };
  }

  #concern(user: User, { event, session }: WaitingApproval, rights: Rights): Concern {
    const { request, approvalId } = event;
    // Maintainers and admins may drive many sessions, and are not called for each.
    const usual = session.ownerId === user.id || (rights.drive && !rights.maintain) ? 'yours' : 'others';
    if (request.kind !== 'plan') {
      if (!passes(() => requireApproval(this.database, user, approvalId))) return 'none';
      return 'maintainerOnly' in request && request.maintainerOnly ? 'yours' : usual;
    }
    const quorum = quorumOf(this.database, session);
    if (quorum.required === 0) return rights.view ? usual : 'none';
    if (!passes(() => requireSession(this.database, user, session.id, 'review'))) return 'none';
    const plan = readPlan(this.database, session.id);
    const given = approvers(plan, quorum).some(({ id }) => id === user.id);
    return given || discount(plan, quorum, plan.versions.length, user.id) ? 'none' : 'yours';
  }
}
