import { z } from 'zod';
import { author } from './accounts';
import { agentLabel } from './agents';
import { handoverOffer } from './members';
import { judgedCall, ruleLayer } from './permissions';
import { commitId, pushListing } from './publishing';
import { fileDiff } from './tool-details';

export const question = z.object({
  question: z.string().min(1),
  header: z.string().optional().describe('A label of a word or two'),
  options: z
    .array(z.object({ label: z.string().min(1), description: z.string().optional() }))
    .min(2)
    .max(4),
  multiSelect: z.boolean().optional(),
});
export type Question = z.infer<typeof question>;

/** Something that needs approval, and the rule that asks. Without a rule or a hook, the mode asks. */
export const askingPart = z.object({
  text: z.string(),
  rule: z.string().optional(),
  layer: ruleLayer.optional(),
  inDoubt: z.boolean().optional().describe('The rule asks because it cannot be told whether it fits'),
  hook: z.string().optional(),
  reason: z.string().optional().describe("The hook's"),
});
export type AskingPart = z.infer<typeof askingPart>;

const sender = author.describe('The person for whom it is sent');

/** What a call would take out to the project's remote or forge. */
export const outgoing = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('push'),
    sender,
    remote: z.string(),
    branch: z.string(),
    commit: commitId,
    ...pushListing.pick({ commits: true, totalCommits: true, changes: true, totalChanges: true }).shape,
    uncommitted: z.number().describe('Files that stay behind'),
  }),
  z.object({
    kind: z.literal('pull-request'),
    sender,
    branch: z.string(),
    base: z.string(),
    title: z.string(),
    description: z.string().describe('With all that Berth adds to it'),
    draft: z.boolean(),
  }),
  z.object({
    kind: z.literal('reply'),
    sender,
    number: z.number().describe('Of the pull request'),
    answers: z
      .object({ author: z.string(), text: z.string(), place: z.string().optional() })
      .optional()
      .describe("The start of the thread's last comment. Without it, the text goes to the conversation"),
    text: z.string(),
  }),
]);
export type Outgoing = z.infer<typeof outgoing>;

const permission = {
  parts: z.array(askingPart),
  suggestedRules: z.array(z.string()).describe('Empty where no allow rule could stop the asking'),
  maintainerOnly: z.boolean(),
  privateHost: z
    .enum(['likely', 'possible'])
    .optional()
    .describe('The host is refused whatever the answer, if it is private and no admin has named it'),
};

export const approvalRequest = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('tool'),
    callId: z.string(),
    tool: z.string(),
    input: z.unknown(),
    ...judgedCall.pick({ cwd: true, touches: true, links: true, remote: true }).partial().shape,
    path: z.string().optional().describe('The file or folder that it touches, with symlinks resolved'),
    diff: fileDiff.optional(),
    baseHash: z.string().optional().describe('Of the content that the diff starts from'),
    outgoing: outgoing.optional(),
    ...permission,
  }),
  z.object({ kind: z.literal('network'), host: z.string(), port: z.number(), ...permission }),
  z.object({ kind: z.literal('question'), callId: z.string(), questions: z.array(question) }),
  z.object({ kind: z.literal('plan'), callId: z.string() }),
]);
export type ApprovalRequest = z.infer<typeof approvalRequest>;
export type PermissionRequest = Extract<ApprovalRequest, { kind: 'tool' | 'network' }>;
export type PrivateHost = PermissionRequest['privateHost'];
export type ApprovalKind = ApprovalRequest['kind'];

export const approvalAnswer = z.object({
  decision: z.enum(['allow', 'deny']),
  reason: z.string().max(100_000).optional().describe('The model receives it'),
  scope: z.enum(['once', 'session', 'project']).optional().describe('By default once'),
  rules: z
    .array(z.string())
    .min(1)
    .max(50)
    .optional()
    .describe('To allow in that scope; by default the suggested'),
  answers: z.array(z.string().max(10_000)).optional().describe('One for each question'),
});
export type ApprovalAnswer = z.infer<typeof approvalAnswer>;

export const pendingApproval = z.object({
  id: z.string(),
  kind: z.enum(['tool', 'network', 'plan', 'question']),
  agentId: z.string(),
  asker: agentLabel.optional().describe('Unless the main agent asks'),
  at: z.string(),
  request: approvalRequest,
});
export type PendingApproval = z.infer<typeof pendingApproval>;

/** A request in one person's inbox. */
export const inboxEntry = pendingApproval.extend({
  project: z.object({ id: z.string(), name: z.string() }),
  session: z.object({
    id: z.string(),
    owner: author,
    title: z.string().nullable().describe('Null also where you may not view the session'),
  }),
  addressed: z
    .boolean()
    .describe("It is for you to answer. Otherwise it is someone else's, and you may step in"),
  rights: z
    .object({ view: z.boolean(), drive: z.boolean(), maintain: z.boolean() })
    .describe('Yours, in that session and its project'),
});
export type InboxEntry = z.infer<typeof inboxEntry>;

export const inbox = z.object({
  approvals: z.array(inboxEntry).describe('Oldest first'),
  handovers: z.array(handoverOffer).describe('Sessions that you are asked to take over'),
});
export type Inbox = z.infer<typeof inbox>;

/** What the socket `/approvals/live` sends: the whole inbox, at the start and whenever it changes. */
export const inboxFrame = z.discriminatedUnion('type', [
  inbox.extend({ type: z.literal('approvals') }),
  z.object({ type: z.literal('heartbeat') }),
]);
export type InboxFrame = z.infer<typeof inboxFrame>;
