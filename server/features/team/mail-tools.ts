// Mail, and the two protocols on top of it. A request and the state that waits for its answer are stored together.
import { z } from 'zod';
import { EVERYONE, type MailHead, type Teammate } from '@/lib/protocol/team';
import { cutLine } from '@/lib/text/cut';
import type { Entry } from '@/server/log/session-log';
import { lenientObject } from '@/server/tools/lenient';
import { type Tool, ToolFailure } from '@/server/tools/tool';
import type { Member } from './board';
import { letter, requireProgress } from './mail';
import { THE_LEAD, teammateChanged } from './roster';
import type { Team } from './team';
import { teamTool } from './team-tool';

export const MAIL_TOOLS = [
  'SendMessage',
  'SpawnTeammate',
  'RequestShutdown',
  'AnswerPlan',
  'SubmitPlan',
  'AnswerShutdown',
];

const text = z.string().max(40_000);
const someText = text.refine((given) => given.trim() !== '', 'it is empty');
const answer = { requestId: z.string().trim(), approve: z.boolean() };

type Head = Omit<MailHead, 'from' | 'to'>;

function send(team: Team, from: Member, to: Member, head: Head, body: string, more: Entry[]): void {
  // An answer closes a request, so only requests can keep an exchange going.
  if (head.approved === undefined) requireProgress(team.database, team.session.log, from, [to]);
  team.post([...more, letter(to, { from: from.name, to: to.name, ...head }, body)]);
}

/** The log's next seq, which no other request can have. */
const nextRequestId = (team: Team, kind: string): string => `${kind}-${team.session.log.seq + 1}`;

function noSuchRequest(requestId: string, open: (string | null)[]): ToolFailure {
  const ids = open.filter(Boolean).join(', ') || 'none';
  return new ToolFailure(
    `No request "${cutLine(requestId, 60)}" waits for your answer. Those that do: ${ids}.`,
  );
}

export function sendMessage(team: Team, me: Member): Tool {
  const input = lenientObject({ to: z.string().describe('A name, "lead" or "all"'), message: someText });
  return teamTool(
    'SendMessage',
    'Mails one agent of the team, or all. It wakes an idle one, and reaches a busy one at its next step. An answer wakes you, so do not wait for it.',
    input,
    ({ to, message }) => {
      const toAll = [EVERYONE, '*'].includes(to.trim().toLowerCase());
      const named = toAll ? [THE_LEAD, ...team.roster.active()] : [team.roster.requireMember(to)];
      const others = named.filter(({ id }) => id !== me.id);
      if (others.length === 0) throw new ToolFailure('That reaches nobody but you.');
      requireProgress(team.database, team.session.log, me, others);
      const headFor = ({ name }: Member): MailHead => ({
        from: me.name,
        to: toAll ? EVERYONE : name,
        kind: 'message',
      });
      team.post(others.map((other) => letter(other, headFor(other), message)));
      return `Sent to ${others.map(({ name }) => name).join(', ')}.`;
    },
  );
}

export function leadTools(team: Team): Tool[] {
  const { roster } = team;
  const spawn = teamTool(
    'SpawnTeammate',
    'Starts a lasting agent with a history of its own. ' +
      'It acts on `prompt`, which is all that it knows of this conversation, and then claims free tasks by ' +
      'itself. With `planRequired` it is read-only until you approve its plan.',
    lenientObject({
      name: z.string().regex(/^[A-Za-z][\w-]{0,31}$/, 'use a letter, then up to 31 letters, digits, - or _'),
      role: z.string().trim().min(1).max(200).describe('A few words'),
      prompt: someText,
      planRequired: z.boolean().optional(),
    }),
    (hiring) => {
      roster.spawn(hiring);
      return `${hiring.name} has joined the team.`;
    },
  );

  const requestShutdown = teamTool(
    'RequestShutdown',
    'Asks a teammate to shut down. It may decline. An idle one costs nothing, and shuts down by itself in time.',
    lenientObject({ name: z.string(), reason: text.default('') }),
    ({ name, reason }) => {
      const teammate = roster.requireActive(name);
      const requestId = teammate.shutdownRequestId ?? nextRequestId(team, 'shutdown');
      const asked = teammateChanged({ ...teammate, shutdownRequestId: requestId });
      send(team, THE_LEAD, teammate, { kind: 'shutdown_request', requestId }, reason, [asked]);
      return `Asked ${teammate.name}, as request ${requestId}. The answer comes as mail.`;
    },
  );

  const answerPlan = teamTool(
    'AnswerPlan',
    "Approves a teammate's plan, or sends it back with feedback. It lifts only your own hold on that teammate, and grants nothing that needs a person.",
    lenientObject({ ...answer, feedback: text.default('') }),
    ({ requestId, approve, feedback }) => {
      const active = roster.active();
      const teammate = active.find(({ planRequestId }) => planRequestId === requestId);
      if (!teammate)
        throw noSuchRequest(
          requestId,
          active.map(({ planRequestId }) => planRequestId),
        );
      const answered = teammateChanged({ ...teammate, planRequestId: null, needsPlan: !approve });
      send(team, THE_LEAD, teammate, { kind: 'plan_answer', requestId, approved: approve }, feedback, [
        answered,
      ]);
      return `${teammate.name}'s plan is ${approve ? 'approved' : 'sent back'}.`;
    },
  );

  return [spawn, requestShutdown, answerPlan];
}

export function teammateTools(team: Team, me: Member): Tool[] {
  const myself = (): Teammate => team.roster.requireActive(me.name);

  const submitPlan = teamTool(
    'SubmitPlan',
    'Sends the lead your plan, if you were told that you need one approved.',
    lenientObject({ plan: someText }),
    ({ plan }) => {
      const teammate = myself();
      if (!teammate.needsPlan) throw new ToolFailure('You need no approval. Go ahead.');
      const requestId = nextRequestId(team, 'plan');
      const waiting = teammateChanged({ ...teammate, planRequestId: requestId });
      send(team, me, THE_LEAD, { kind: 'plan_request', requestId }, plan, [waiting]);
      return `Sent to the lead, as request ${requestId}. End your turn; the answer will wake you.`;
    },
  );

  const answerShutdown = teamTool(
    'AnswerShutdown',
    "Answers the lead's request to shut down. If you agree, a task that you hold goes back on the board. " +
      'Decline, with the reason, if work would be left half done.',
    lenientObject({ ...answer, reason: text.default('') }),
    ({ requestId, approve, reason }) => {
      const teammate = myself();
      if (teammate.shutdownRequestId !== requestId)
        throw noSuchRequest(requestId, [teammate.shutdownRequestId]);
      const outcome = approve
        ? team.shutdownOf(teammate, 'agreed')
        : [teammateChanged({ ...teammate, shutdownRequestId: null })];
      send(team, me, THE_LEAD, { kind: 'shutdown_answer', requestId, approved: approve }, reason, outcome);
      return approve ? 'You have shut down. End your turn.' : 'The lead is told that you go on.';
    },
  );

  return [submitPlan, answerShutdown];
}
