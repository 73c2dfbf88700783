import { z } from 'zod';
import { forgeKind, pullRequest } from './forge';

const comment = z.object({
  id: z.string(),
  author: z.object({ id: z.string(), login: z.string() }),
  body: z.string().describe('Untrusted Markdown, cut at 4,000 characters'),
  url: z.string(),
  createdAt: z.string(),
  updatedAt: z.string(),
  own: z.boolean().describe('Berth posted it, under whichever account'),
});

const review = comment.extend({
  verdict: z.enum(['approved', 'changes_requested', 'commented', 'dismissed']),
});

const thread = z.object({
  id: z.string(),
  path: z.string().optional(),
  line: z.number().optional(),
  resolved: z.boolean(),
  comments: z.array(comment),
});
export type PullThread = z.infer<typeof thread>;

const check = z.object({
  id: z.string(),
  name: z.string(),
  status: z.enum(['pending', 'passed', 'failed', 'cancelled', 'skipped']),
  description: z.string(),
  url: z.string().optional(),
});
export type PullCheck = z.infer<typeof check>;

export const sessionPullRequest = pullRequest.extend({
  forge: forgeKind,
  title: z.string(),
  state: z.enum(['draft', 'open', 'closed', 'merged']),
  branch: z.string(),
  base: z.string(),
  branchDeleted: z.boolean(),
  headCommit: z.string().describe("Its branch's last commit, also after a merge"),
  conflicts: z.boolean().optional().describe('Absent while the forge has not worked it out'),
  checks: z.array(check).describe('Of `headCommit`'),
  reviews: z.array(review),
  threads: z.array(thread),
  comments: z.array(comment).describe('Those outside reviews and threads'),
});
export type SessionPullRequest = z.infer<typeof sessionPullRequest>;

export const pullRequestStatus = z.object({
  pullRequest: sessionPullRequest.nullable().describe('As it was last read'),
  error: z.string().optional().describe('Why the forge could not be read since'),
  notReady: z.string().optional().describe('Why a draft may not be marked ready yet'),
});
export type PullRequestStatus = z.infer<typeof pullRequestStatus>;

export const isOpen = ({ state }: SessionPullRequest): boolean => state === 'open' || state === 'draft';

export function placeOf({ path, line }: Pick<PullThread, 'path' | 'line'>): string | undefined {
  return path !== undefined && line ? `${path}:${line}` : path;
}
