import type { WebSocket } from 'ws';
import { z } from 'zod';
import {
  type ApprovalAnswer,
  approvalAnswer,
  type ApprovalRequest,
  inbox as inboxList,
  type InboxFrame,
  inboxFrame,
  type PermissionRequest,
} from '@/lib/protocol/approvals';
import type { JudgedCall, SessionPolicy } from '@/lib/protocol/permissions';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutMiddle } from '@/lib/text/cut';
import { requireProject } from '@/server/auth/access';
import type { Caller } from '@/server/auth/callers';
import type { Core, Feature } from '@/server/feature';
import { defineRoute, defineSocket } from '@/server/http/route';
import { closingFor, keepBeating } from '@/server/http/socket/connection';
import { callTo } from '@/server/permissions/host-decisions';
import { judge } from '@/server/permissions/judge';
import { requireParsable } from '@/server/permissions/rule-book';
import type { Rules } from '@/server/permissions/rules/compile';
import { verdictOf } from '@/server/permissions/verdict';
import { Refusal } from '@/server/platform/refusal';
import { ApprovalInbox } from './inbox';

/** The inbox of what waits for a person, and their answers. */
export function approvalsFeature({ database, auth, sessions, ruleBook }: Core): Feature {
  const inbox = new ApprovalInbox(database, auth.changes);
  const routes = [
    defineRoute('get', '/approvals', {
      summary: 'What waits, in any session, for an answer that you can give',
      access: 'user',
      response: inboxList,
      handle: ({ user }) => inbox.of(user),
    }),
    defineRoute('post', '/approvals/{id}', {
      summary: 'Answer a call, a connection or a question; 409 if it is already answered',
      description:
        'Allowing for the project takes a maintainer. Rules that would leave the call asking are refused, ' +
        'and the request stays.',
      access: 'approval:answer',
      body: approvalAnswer,
      // Not the session's state: a maintainer may answer without being able to see that.
      response: z.object({ id: z.string() }),
      async handle({ user, approval, session: row, body }) {
        const rulesInForce = await ruleBook.rulesFor(row);
        // Nothing is awaited from here on, so of two answers only the first grants anything.
        const session = sessions.get(row.id);
        const { request } = session.waits.requirePending(approval.id);
        const rules = grantedRules(request, body);
        if (rules && 'parts' in request) {
          const layer = body.scope === 'project' ? 'project' : 'session';
          if (layer === 'project') requireProject(database, user, row.projectId, 'manage');
          if (body.rules) requireCovering(rules, request, rulesInForce, session.policy);
          ruleBook.allow({ layer, id: layer === 'project' ? row.projectId : row.id }, rules, user.id);
        }
        session.waits.answer(approval.id, { ...body, rules }, user);
        return { id: approval.id };
      },
    }),
    defineSocket({
      path: '/approvals/live',
      summary: 'A WebSocket of your inbox, which is sent at the start and whenever it changes',
      access: 'user',
      frames: { server: inboxFrame },
      accept:
        ({ caller }) =>
        (socket) =>
          streamInbox(socket, inbox, caller),
    }),
  ];
  return { routes };
}

/** The allow rules that the answer adds. Refuses an answer that does not fit its request. */
function grantedRules(request: ApprovalRequest, answer: ApprovalAnswer): string[] | undefined {
  const refuse = (message: string): Refusal => new Refusal(400, 'invalid_answer', message);
  if (request.kind === 'plan') throw refuse('A plan is judged with POST /sessions/{id}/plan/reviews.');
  if (request.kind === 'question') {
    const { length } = request.questions;
    if (answer.answers && answer.answers.length !== length)
      throw refuse(`Give ${length} answers, one for each question.`);
    return undefined;
  }
  if (answer.decision === 'deny' || (answer.scope ?? 'once') === 'once') return undefined;
  if (request.suggestedRules.length === 0) {
    throw refuse('No allow rule could stop this from asking, so it can only be allowed once.');
  }
  return answer.rules ?? request.suggestedRules;
}

/** Sends one person their inbox, and again whenever it changes. They are identified anew each time. */
function streamInbox(socket: WebSocket, inbox: ApprovalInbox, caller: Caller): void {
  const send = (frame: InboxFrame): void => socket.send(JSON.stringify(frame));
  let sent: string | undefined;

  const refresh = (): void => {
    try {
      const { approvals, handovers } = inbox.of(caller.user());
      // A request can be large, and never changes under its id.
      const outline = JSON.stringify([
        approvals.map((entry) => ({ ...entry, request: undefined })),
        handovers,
      ]);
      if (outline !== sent) send({ type: 'approvals', approvals, handovers });
      sent = outline;
    } catch (error) {
      socket.close(...closingFor(error));
    }
  };

  keepBeating(socket, () => {
    send({ type: 'heartbeat' });
    refresh();
  });
  const unsubscribe = inbox.onChange(refresh);
  socket.on('error', () => socket.terminate());
  socket.on('close', unsubscribe);
  refresh();
}

/** Refuses rules that would leave the request asking, since their author would believe that it no longer does. */
function requireCovering(
  added: string[],
  request: PermissionRequest,
  rules: Rules,
  policy: SessionPolicy,
): void {
  const { allow } = requireParsable({ session: { allow: added, ask: [], deny: [] } });
  const call = callOf(request);
  const verdict = verdictOf(judge(call, { ...rules, allow: [...rules.allow, ...allow] }), policy);
  if (verdict.outcome !== 'ask') return;
  const uncovered = verdict.parts.slice(0, 3).map(({ need }) => `“${cutMiddle(need.text, 200)}”`);
  const message = `${added.join(', ')} would not cover ${uncovered.join(', ')}, so nothing was allowed. Change the rule, or allow this once.`;
  throw new Refusal(400, 'rule_does_not_cover', message);
}

function callOf(request: PermissionRequest): JudgedCall {
  if (request.kind === 'tool') return { ...request, cwd: request.cwd ?? WORKSPACE };
  return callTo(request);
}
