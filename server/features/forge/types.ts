// What Berth asks of a forge, in words that fit GitHub, GitLab and Gitea alike. Any text that comes back is untrusted.
// Every call rejects with a `ForgeError`. Times are ISO strings in UTC, and forges keep some only to the second.
import type { ForgeKind, PullRequest } from '@/lib/protocol/forge';

/** An API, and who speaks to it. */
export interface ForgeLogin {
  kind: ForgeKind;
  /** Without a trailing slash. */
  apiUrl: string;
  token?: string;
  /** Set if the token is a person's and not the project's, so that errors name the account. */
  login?: string;
}

export interface Forge extends ForgeLogin {
  /** Such as `team/app`. */
  repository: string;
}

export interface ForgeUser {
  /** It outlasts a change of name. */
  id: string;
  login: string;
}

export interface ForgeRepository {
  /** Such as `team/app`. */
  path: string;
  httpsUrl: string;
  sshUrl: string;
  private: boolean;
  description: string;
}

export type Permission = 'none' | 'read' | 'write' | 'admin';

/** GitLab numbers the two kinds apart. */
export interface Target {
  kind: 'issue' | 'pull';
  number: number;
}

interface Written {
  author: ForgeUser;
  body: string;
  url: string;
  createdAt: string;
  updatedAt: string;
}

/** An issue, or what a pull request has in common with one. */
export interface Issue extends Target, Written {
  title: string;
  state: 'open' | 'closed';
  labels: string[];
}

export interface Pull extends PullRequest, Written {
  /** Without the prefix that marks a draft on GitLab and Gitea. */
  title: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  labels: string[];
  /** `ref` has the commit in the base's repository, also for a fork. */
  head: { branch: string; commit: string; ref: string };
  base: { branch: string };
  /** Its head is in another repository. */
  fork: boolean;
  /** Absent while the forge has not worked it out, in GitHub's lists, and for a draft on Gitea whose base has moved. */
  conflicts?: boolean;
  /** Whether the repository is private or the author belongs to it. Where the forge does not say, ask `permissionOf`. */
  byInsider?: boolean;
}

export interface NewPull {
  head: string;
  base: string;
  title: string;
  description: string;
  draft: boolean;
}

export interface PullFile {
  path: string;
  /** Set if it was moved. */
  oldPath?: string;
  /** Its hunks, from the first `@@`. Absent if the forge shows none, as for a binary or huge file. */
  patch?: string;
}

export interface LabelAdded {
  id: string;
  label: string;
  actor: ForgeUser;
  createdAt: string;
}

/** Its `body` is without Berth's mark. */
export interface Comment extends Written {
  /** Unique among the comments, the reviews or the threads' comments of one target, but not across those three. */
  id: string;
  /** Berth posted it, under whichever account. A mark that somebody made up, or copied from elsewhere, does not count. */
  own: boolean;
  /** What Berth posted it under. */
  key?: string;
}

/** A submitted one. GitLab has only verdicts, with no text. */
export interface Review extends Comment {
  verdict: 'approved' | 'changes_requested' | 'commented' | 'dismissed';
}

export interface Thread {
  id: string;
  path: string;
  line?: number;
  resolved: boolean;
  /** Oldest first, and never empty. */
  comments: Comment[];
}

export interface InlineComment {
  path: string;
  line: number;
  startLine?: number;
  side: 'old' | 'new';
  body: string;
}

export interface NewReview {
  commit: string;
  body: string;
  comments: InlineComment[];
  key: string;
}

/** A CI job or a commit status. */
export interface Check {
  /** A job that is run again has a new one. */
  id: string;
  name: string;
  status: 'pending' | 'passed' | 'failed' | 'cancelled' | 'skipped';
  description: string;
  url?: string;
}

export interface NewStatus {
  name: string;
  status: 'pending' | 'passed' | 'failed';
  /** Cut to 140 characters. */
  description: string;
  url?: string;
}

export interface CheckLog {
  /** Without colours and other control codes. */
  text: string;
  /** The start is left out. */
  cut: boolean;
}

/** What is left of a token's rate limit. */
export interface Quota {
  remaining: number;
  limit: number;
  /** In milliseconds since 1970. */
  resetAt: number;
}

/** What needs no project. */
export interface AccountClient {
  currentUser(): Promise<ForgeUser>;
  /** Up to 50 of the account's own and shared ones whose path has this text, the last changed first. */
  repositories(search?: string): Promise<ForgeRepository[]>;
  addDeployKey(repository: string, key: { title: string; key: string; write: boolean }): Promise<void>;
}

/** Lists are whole and oldest first, unless they say otherwise. All text that is posted passes the secret scanner. */
export interface ForgeClient {
  readonly forge: Forge;
  repository(): Promise<ForgeRepository>;
  permissionOf(user: ForgeUser): Promise<Permission>;
  /** Nothing if there is no such branch. */
  branchTip(branch: string): Promise<string | undefined>;
  /** Whether a rule of the forge guards it. Nothing if the token sees no such branch. */
  isProtected(branch: string): Promise<boolean | undefined>;

  pull(number: number): Promise<Pull>;
  /** Those from exactly this branch of this repository, in any state, newest first. Gitea is searched only among the last 100 closed. */
  pullsFrom(branch: string): Promise<Pull[]>;
  /** The 100 newest. */
  openPulls(): Promise<Pull[]>;
  /** A description gets no mark. */
  openPull(pull: NewPull): Promise<Pull>;
  editPull(number: number, changes: { title?: string; description?: string }): Promise<void>;
  setDraft(number: number, draft: boolean): Promise<void>;
  files(number: number): Promise<PullFile[]>;

  /** GitLab's confidential issues are not found, and not listed. */
  issue(target: Target): Promise<Issue>;
  /** Issues and pull requests in any state that changed at or after this time. A change of checks is none. */
  changedSince(time: string): Promise<Issue[]>;
  labelsAdded(target: Target): Promise<LabelAdded[]>;
  /** Gitea leaves out a label that the repository does not have. */
  addLabels(target: Target, labels: string[]): Promise<void>;

  /** Those that are on no line of the diff, without the forge's own notes. `since` goes by their last change. */
  comments(target: Target, since?: string): Promise<Comment[]>;
  /** It always posts. To post once, first look for the key in `comments`. */
  comment(target: Target, text: string, key?: string): Promise<Comment>;
  /** Only one of Berth's own. */
  editComment(target: Target, id: string, text: string, key?: string): Promise<Comment>;

  reviews(number: number): Promise<Review[]>;
  threads(number: number): Promise<Thread[]>;
  /**
   * Gives its address. It never approves or blocks. Inline comments that the forge will not place go in the body, and
   * the whole is a plain comment if the account has a review of its own pending, which is left alone.
   */
  postReview(number: number, review: NewReview): Promise<string>;
  /** It too becomes a plain comment if the account has a review pending. */
  reply(number: number, threadId: string, text: string, key?: string): Promise<Comment>;
  /** The comment, reply or review that Berth posted under this key, wherever on the target it is. */
  findPosted(target: Target, key: string): Promise<Comment | undefined>;

  /** The latest run of each. */
  checks(commit: string): Promise<Check[]>;
  /** The end of the log, 64 KB by default. Nothing if the forge keeps none, as for an outside CI's status. */
  checkLog(check: Check, maxBytes?: number): Promise<CheckLog | undefined>;
  setStatus(commit: string, status: NewStatus): Promise<void>;

  /** Makes the webhook with this address, or brings it up to date, and asks for a test delivery. It needs an admin's token. */
  saveWebhook(hook: { url: string; secret: string }): Promise<void>;
  /** Does nothing if there is none. */
  removeWebhook(url: string): Promise<void>;
}

/** A webhook's delivery. It is a hint: read the present state before acting. */
export interface ForgeEvent {
  kind: 'ping' | 'pull' | 'issue' | 'comment' | 'review' | 'check' | 'push' | 'other';
  /** The forge's own word for it, to show. */
  name: string;
  /** Of a `pull` or an `issue`. A merge is `closed`. */
  action?: 'opened' | 'reopened' | 'pushed' | 'ready' | 'closed' | 'labelled' | 'other';
  /** Such as `team/app`. */
  repository?: string;
  target?: Target;
  title?: string;
  /** The target's, which tells a late delivery from a fresh one. */
  updatedAt?: string;
  /** The head of a pull request, or what was checked or pushed. */
  commit?: string;
  branch?: string;
}
