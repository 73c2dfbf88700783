// The agent asks to push, to open a pull request or to reply. Each call first works out what would leave: a card shows
// that, and that is what is sent.
import { hash } from 'node:crypto';
import { z } from 'zod';
import type { Outgoing } from '@/lib/protocol/approvals';
import { describeFinding, newPullRequest, type Publication } from '@/lib/protocol/publishing';
import { isOpen, placeOf, type SessionPullRequest } from '@/lib/protocol/pull-requests';
import { headOf } from '@/lib/text/cut';
import { forgeOf } from '@/server/features/forge';
import { type Publishing, recordAction } from '@/server/features/publishing';
import { asCode, inertMarkdown } from '@/server/platform/inert-markdown';
import { scannerFor } from '@/server/secrets/scanner';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import { plural, withNotes } from '@/server/tools/wording';
import { type Caller, forCaller, type ToolServices } from './caller';
import { nameOf } from './pull-requests';

const MAX_FINDINGS = 10;
const QUOTED_CHARS = 200;
const MAX_TEXT_CHARS = 20_000;

type Of<Kind> = Extract<Outgoing, { kind: Kind }>;

interface Sending<Input, Sent extends Outgoing>
  extends Pick<Tool<Input>, 'name' | 'description' | 'input' | 'short'> {
  /** Throws where the call cannot succeed, so that nobody is asked about it. */
  prepare: (input: Input, caller: Caller) => Promise<Sent>;
  /** What must not have changed while the card waited. All else is sent as the card has it. */
  fixed: (keyof Sent)[];
  send: (outgoing: Sent, caller: Caller, input: Input) => Promise<string>;
}

function sendingTool<Input, Sent extends Outgoing>(
  services: ToolServices,
  { prepare, fixed, send, ...tool }: Sending<Input, Sent>,
): Tool<Input> {
  return defineTool({
    ...tool,
    readOnly: false,
    touches: () => ({ reaches: 'forge-write' }),
    preview: (input, { sessionId }) =>
      forCaller(services, sessionId, async (caller) => ({ outgoing: await prepare(input, caller) })),
    run: (input, { sessionId, approved, signal }) =>
      forCaller(services, sessionId, async (caller) => {
        const now = await prepare(input, caller);
        const outgoing = { ...now, ...approved?.outgoing };
        if (outgoing.sender.id !== now.sender.id || fixed.some((field) => outgoing[field] !== now[field]))
          throw new ToolFailure(
            `Nothing was sent, because what was approved is out of date. Call ${tool.name} again.`,
          );
        signal.throwIfAborted();
        return { content: await send(outgoing, caller, input) };
      }),
  });
}

function publishingFor({ publishing }: ToolServices, { session, person }: Caller): Publishing {
  return publishing.of(session.id, person, { byAgent: true });
}

/** Only a person can overrule a finding or overwrite a branch, so the agent is told what it can do instead. */
function obstacleToPush(state: Publication): string | undefined {
  const { head, branch, pushedCommit, behindBranch, findings, obstacles, operation, uncommitted } = state;
  if (operation) return `A ${operation} is under way in the workspace. Finish or abandon it first.`;
  if (state.blocked ?? state.unlisted) return state.blocked ?? state.unlisted;
  if (head === pushedCommit || (state.totalCommits === 0 && !pushedCommit))
    return `There are no new commits.${uncommitted > 0 ? ' Commit your changes with git first.' : ''}`;
  if (behindBranch > 0)
    return (
      `The remote's ${branch} has ${plural(behindBranch, 'commit')} that the workspace lacks, and you cannot ` +
      `overwrite it. If you rewrote pushed commits, commit your changes on top of origin/${branch} instead. ` +
      'If somebody else pushed, ask the user to update from the branch in Publish.'
    );
  if (state.overwrites)
    return `After the rebase, a push replaces the commits on ${branch}. Only a person can do that, in Publish.`;
  // What a force-push drops is often a secret.
  if (state.dropped.length > 0)
    return (
      `It would bring back ${plural(state.dropped.length, 'commit')} that a force-push dropped from ${state.base}. ` +
      'Only a person can do that, in Publish.'
    );
  if (obstacles[0]) return obstacles[0].message;
  if (findings.length === 0) return undefined;
  return (
    `${findings.slice(0, MAX_FINDINGS).map(describeFinding).join('\n')}\n` +
    'Take each out of the commit that has it: a later commit does not take a secret back. ' +
    'Only a person can overrule a finding, in Publish.'
  );
}

export function pushTool(services: ToolServices): Tool {
  const { pullRequests, projects } = services;

  return sendingTool(services, {
    name: 'Push',
    description: "Push your commits to the session's branch. Commit with git first.",
    input: lenientObject({}),
    short: { description: 'Push your commits.', fields: {} },
    fixed: ['remote', 'branch', 'commit'],
    async prepare(_input: object, caller: Caller): Promise<Of<'push'>> {
      const { id, projectId } = caller.session;
      // Git may work where the API does not, so a failure here is left for the push to meet.
      await Promise.all([
        projects.refresh(projectId),
        forgeOf(services, projectId) &&
          pullRequests.of(id) &&
          pullRequests.refreshQuietly(id, { keepTalk: true }),
      ]);
      const state = await publishingFor(services, caller).publication();
      const pull = pullRequests.of(id);
      const obstacle =
        pull?.branchDeleted && !state.pushedCommit
          ? `The branch ${state.branch} was deleted, and ${nameOf(pull)} is ${pull.state}. Only a person can bring it back, in Publish.`
          : obstacleToPush(state);
      const {
        head: commit,
        remote,
        branch,
        commits,
        totalCommits,
        changes,
        totalChanges,
        uncommitted,
      } = state;
      if (obstacle !== undefined || !commit || !remote)
        throw new ToolFailure(`Nothing was pushed. ${obstacle ?? 'There are no commits.'}`);
      const listing = { commits, totalCommits, changes, totalChanges };
      return { kind: 'push', sender: caller.person, remote, branch, commit, ...listing, uncommitted };
    },
    async send({ commit, commits, branch }, caller) {
      const listed = commits.map(({ id }) => id);
      const { uncommitted } = await publishingFor(services, caller).push({ commit, listed, overrule: [] });
      const pull = pullRequests.of(caller.session.id);
      return withNotes(
        `Pushed ${commit.slice(0, 8)} to ${branch}.`,
        uncommitted > 0 && `Not committed, and so not pushed: ${plural(uncommitted, 'file')}.`,
        pull &&
          !isOpen(pull) &&
          `The ${nameOf(pull)} is ${pull.state}, so no pull request has these commits.`,
      );
    },
  });
}

const openInput = lenientObject({
  title: z.string().trim().min(1).max(240),
  description: z.string().max(MAX_TEXT_CHARS),
  draft: z.boolean().optional(),
});

export function openTool(services: ToolServices): Tool {
  const { pullRequests } = services;
  return sendingTool(services, {
    name: 'OpenPullRequest',
    description: "Open a pull request for the pushed branch. Follow the repository's template if it has one.",
    input: openInput,
    short: {
      description: 'Open a pull request, after Push.',
      fields: { title: 'One line', description: 'What changed, and why' },
    },
    fixed: ['branch', 'base'],
    async prepare(wanted: z.infer<typeof openInput>, caller: Caller): Promise<Of<'pull-request'>> {
      const pull = await pullRequests.refresh(caller.session.id, { keepTalk: true });
      if (pull && isOpen(pull))
        throw new ToolFailure(`The ${nameOf(pull)} is open already, and gets what you push: ${pull.url}`);
      const publishing = publishingFor(services, caller);
      const { branch, base, unpushed } = await publishing.publication();
      if (unpushed > 0)
        throw new ToolFailure(
          `Nothing was opened. Push first: the remote lacks ${plural(unpushed, 'commit')}.`,
        );
      await requireNoSecrets(services, caller, `${wanted.title}\n${wanted.description}`);
      const parsed = newPullRequest.safeParse({ ...wanted, description: inertMarkdown(wanted.description) });
      if (!parsed.success) throw new ToolFailure(`Nothing was opened. ${parsed.error.issues[0]?.message}.`);
      const { title, description, draft } = await publishing.compose(parsed.data);
      return { kind: 'pull-request', sender: caller.person, branch, base, title, description, draft };
    },
    async send({ title, description, draft }, caller, wanted) {
      const { request, existed } = await publishingFor(services, caller).openComposed({
        title,
        description,
        draft,
      });
      return withNotes(
        `${existed ? 'One was open already' : 'Opened'}: ${request.url}`,
        !existed &&
          draft &&
          !wanted.draft &&
          "It is a draft, by the project's rules. A person marks it ready.",
      );
    },
  });
}

const replyInput = lenientObject({
  text: z.string().trim().min(1).max(MAX_TEXT_CHARS),
  thread: z.coerce.string().optional().describe('Its id, from ReadForge'),
});

export function replyTool(services: ToolServices): Tool {
  const { pullRequests } = services;

  async function requireOpen(sessionId: string): Promise<SessionPullRequest> {
    const pull = await pullRequests.refresh(sessionId);
    if (!pull) throw new ToolFailure('Nothing was posted. This session has no pull request.');
    if (!isOpen(pull)) throw new ToolFailure(`Nothing was posted. The ${nameOf(pull)} is ${pull.state}.`);
    return pull;
  }

  return sendingTool(services, {
    name: 'Reply',
    description: "Comment on the session's pull request, or answer one of its review threads.",
    input: replyInput,
    short: {
      description: 'Comment on the pull request.',
      fields: { text: 'The comment', thread: 'The id of a thread to answer' },
    },
    fixed: ['number'],
    async prepare(
      { text, thread: threadId }: z.infer<typeof replyInput>,
      caller: Caller,
    ): Promise<Of<'reply'>> {
      const { session, person } = caller;
      const { number, threads } = await requireOpen(session.id);
      const thread = threads.find(({ id }) => id === threadId);
      if (threadId !== undefined && !thread)
        throw new ToolFailure('Nothing was posted. There is no such thread; ReadForge lists their ids.');
      await requireNoSecrets(services, caller, text);
      const scanner = scannerFor(services, session.projectId);
      const last = thread?.comments.at(-1);
      const answers = thread &&
        last && {
          author: last.author.login,
          text: headOf(await scanner.redact(last.body), QUOTED_CHARS),
          place: placeOf(thread),
        };
      const signed = `${inertMarkdown(text)}\n\n_Written by the agent in Berth, for ${asCode(person.name)}._`;
      // What may be a secret is hidden on its way out, so the card must not show it either.
      return { kind: 'reply', sender: person, number, answers, text: await scanner.redact(signed) };
    },
    async send({ number, text }, { session, person }, { thread }) {
      const client = await pullRequests.clientFor(session.projectId, person);
      const target = { kind: 'pull', number } as const;
      // After a kill the model is not told how its call ended, and may well repeat it. The forge knows.
      const headCommit = pullRequests.of(session.id)?.headCommit;
      const key = hash('sha256', JSON.stringify([session.id, headCommit, thread, text])).slice(0, 32);
      const earlier = await client.findPosted(target, key);
      if (earlier) return `This reply is there already, and was not posted again: ${earlier.url}`;

      const details = { number, thread, login: client.forge.login };
      recordAction(services, session, person, {
        action: 'reply.started',
        subject: session.branch,
        details,
        byAgent: true,
      });
      const { url } = await (thread === undefined
        ? client.comment(target, text, key)
        : client.reply(number, thread, text, key));
      recordAction(services, session, person, {
        action: 'reply.posted',
        subject: url,
        details,
        byAgent: true,
      });
      void pullRequests.refreshQuietly(session.id);
      return `Posted: ${url}`;
    },
  });
}

/** On the agent's own words, since escaping them for Markdown can change how a secret is spelt. */
async function requireNoSecrets(services: ToolServices, { session }: Caller, text: string): Promise<void> {
  const kinds = (await scannerFor(services, session.projectId).find(text)).map(({ kind }) => kind);
  if (kinds.length > 0)
    throw new ToolFailure(
      `Nothing was sent. Take the secret out of the text: ${[...new Set(kinds)].join(', ')}.`,
    );
}
