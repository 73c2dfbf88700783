import { z } from 'zod';
import { forgeKind, pullRequest } from './forge';

export const commitId = z.string().regex(/^[0-9a-f]{40}$/, 'Expected the full hash of a commit');

const words = (max: number): z.ZodString =>
  z
    .string()
    .trim()
    .max(max)
    .regex(/^[^\0]*$/, 'It cannot contain a NUL character');

export const MAX_DESCRIPTION_CHARS = 60_000;

export const newPullRequest = z.object({
  title: words(240).min(1, 'It needs a title'),
  description: words(MAX_DESCRIPTION_CHARS)
    .default('')
    .describe("If it is empty, the repository's usual template"),
  draft: z.boolean().default(false),
});
export type NewPullRequest = z.infer<typeof newPullRequest>;

export const template = z.object({
  path: z.string(),
  text: z.string().describe('Markdown'),
  usual: z.boolean().describe('The forge would use it unasked'),
});
export type Template = z.infer<typeof template>;

export const uncommittedFile = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted', 'conflicted']),
});
export type UncommittedFile = z.infer<typeof uncommittedFile>;

export const conflict = z.object({
  path: z.string(),
  kind: z
    .enum(['lines', 'whole', 'only-ours', 'only-theirs'])
    .describe(
      '`lines` has markers. The others have none: both sides changed a binary file, or one deleted it',
    ),
});
export type Conflict = z.infer<typeof conflict>;

export const pushFinding = z.object({
  id: z.string().describe('It stays the same while the file and the text of its lines do'),
  kind: z.string().describe('Such as `conflict marker` or `private key`'),
  commit: commitId,
  path: z.string().optional().describe("Absent for the commit's message"),
  lines: z.array(z.number()).describe('The first 10; none if it is about the whole file'),
});
export type PushFinding = z.infer<typeof pushFinding>;

export function describeFinding({ kind, commit, path = 'The message', lines }: PushFinding): string {
  const where = lines.length > 0 ? `${path}:${lines.join(',')}` : path;
  return `${where} in ${commit.slice(0, 8)} (${kind})`;
}

/** What a push would make of the session's branch, as the server reads it from the commits themselves. */
export const pushListing = z.object({
  commits: z
    .array(z.object({ id: commitId, subject: z.string(), pushed: z.boolean().describe('The remote has it') }))
    .describe('Those that the base lacks, newest first; at most 1,000'),
  totalCommits: z.number(),
  unpushed: z.number(),
  dropped: z
    .array(commitId)
    .describe('Those of `commits` that the base had, until a force-push dropped them'),
  changes: z
    .array(z.object({ path: z.string(), change: z.enum(['added', 'modified', 'deleted', 'undone']) }))
    .describe(
      'Against the base; an `undone` file differs only in some of the unpushed commits. At most 2,000',
    ),
  totalChanges: z.number(),
  findings: z.array(pushFinding).describe('Each stops the push, unless it is overruled'),
  unlisted: z.string().optional().describe('Why the commits could not be read, so that none can be pushed'),
});
export type PushListing = z.infer<typeof pushListing>;

/** A file that a push changes as the session's own work. A rename is two of them. */
export interface PushedFile {
  path: string;
  /** A later commit of the push takes the change back. */
  inHistoryOnly: boolean;
}

export const pushObstacle = z.object({
  code: z.string().describe('Of the 409 that a push gets, such as `outside_plan`'),
  message: z.string(),
  paths: z.array(z.string()).optional().describe('The first files that it is about'),
});
export type PushObstacle = z.infer<typeof pushObstacle>;

export const updateSource = z.enum(['base', 'branch']);
export type UpdateSource = z.infer<typeof updateSource>;

export const publication = z.object({
  branch: z.string().describe("The session's own, which is the only one that it can push"),
  base: z.string().describe('The branch that it started from, else the default branch'),
  defaultBranch: z.string(),
  remote: z.string().nullable().describe("Null if Berth's copy is the project's only one"),
  head: commitId.nullable(),
  checkedOut: z.string().nullable().describe("The workspace's current branch"),
  operation: z.enum(['merge', 'rebase', 'cherry-pick', 'revert']).optional().describe('Begun, not finished'),
  rebasing: updateSource
    .optional()
    .describe('The open merge, or the last commit, is the first half of a rebase onto this'),
  files: z.array(uncommittedFile).describe('Conflicts first; at most 200'),
  uncommitted: z.number(),
  conflicts: z.array(conflict).describe('Those that nobody has decided yet'),
  ...pushListing.shape,
  setAside: z.number().describe('Stashes, and unpushed commits on other branches of the workspace'),
  inWorktrees: z.number().describe("Uncommitted files in other worktrees, such as those of a team's tasks"),
  pushedCommit: commitId.nullable().describe("The tip of the session's branch on the remote"),
  isMerged: z.boolean().describe('Whether the default branch has that commit'),
  behindBase: z.number(),
  behindBranch: z.number().describe("Commits of the remote's branch that the workspace lacks"),
  overwrites: z.boolean().describe('A push replaces the pushed commits, of which a rebase has made new ones'),
  blocked: z.string().optional().describe('Why nothing may be published yet'),
  obstacles: z.array(pushObstacle).describe('Each stops the push of these commits'),
  forge: forgeKind.nullable(),
  pullRequest: pullRequest.optional(),
  warning: z.string().optional().describe('What this request could not fetch, or found amiss'),
});
export type Publication = z.infer<typeof publication>;

export const newCommit = z.object({
  message: words(20_000).default('').describe('Only a merge has one of its own'),
  paths: z
    .array(
      z
        .string()
        .max(4096)
        .regex(/^[^\0]+$/, 'Expected the path of a file'),
    )
    .min(1, 'Name at least one file')
    .max(2000)
    .optional()
    .describe("Commits only these files, or folders, from the repository's root. Not during a merge"),
});
export type NewCommit = z.infer<typeof newCommit>;

export const newUpdate = z.object({
  from: updateSource.default('base').describe("`branch` takes what others pushed to the session's branch"),
  how: z.enum(['merge', 'rebase']).default('merge'),
});
export type NewUpdate = z.infer<typeof newUpdate>;

export const newDecision = z.object({
  path: z.string().describe('Of a conflict that has no markers'),
  keep: z.enum(['ours', 'theirs']).describe('If that side lacks the file, it is deleted'),
});
export type Decision = z.infer<typeof newDecision>;

export const newPush = z.object({
  commit: commitId.optional().describe('The `head` that was shown. Any other is refused'),
  listed: z.array(commitId).optional().describe('The `commits` that were shown. Any more are refused'),
  overrule: z.array(z.string()).default([]).describe('The ids of findings that may leave all the same'),
  replacing: commitId.optional().describe("Overwrites the remote's branch, if this is still its tip"),
});
export type NewPush = z.infer<typeof newPush>;

export const newFastForward = z.object({
  commit: commitId.describe("The tip of the session's pushed branch"),
});

export const downloadFormat = z.enum(['patch', 'zip']);
export type DownloadFormat = z.infer<typeof downloadFormat>;
