// What a forge stores about one real git repository, and what people do there. Two APIs show it, each in its own way.
import { EventEmitter } from 'node:events';
import type { Files, Repository } from '../repository';

export interface Account {
  id: number;
  login: string;
  token: string;
  role: 'admin' | 'write' | 'read' | 'none';
}

export interface Note {
  id: number;
  author: Account;
  body: string;
  createdAt: string;
  updatedAt: string;
}

export interface Place {
  path: string;
  oldLine?: number;
  newLine?: number;
}

export interface Thread extends Place {
  resolved: boolean;
  notes: [Note, ...Note[]];
}

export type Verdict = 'COMMENT' | 'APPROVED' | 'REQUEST_CHANGES' | 'PENDING';

export interface Topic extends Note {
  kind: 'issue' | 'pull';
  number: number;
  title: string;
  state: 'open' | 'closed' | 'merged';
  /** Only GitLab has such issues. */
  confidential?: boolean;
  labels: Set<string>;
  labelEvents: (Note & { added: boolean })[];
  comments: Note[];
}

export interface Pull extends Topic {
  head: string;
  base: string;
  /** Its head when it was last open, which outlasts the branch. */
  commit: string;
  fork: boolean;
  draft: boolean;
  reviews: (Note & { verdict: Verdict })[];
  threads: Thread[];
}

export interface Status {
  id: number;
  commit: string;
  name: string;
  state: 'pending' | 'success' | 'failure';
  description: string;
  url?: string;
  /** A job of the forge's own CI has one. */
  log?: string;
}

export interface ChangedFile {
  path: string;
  oldPath: string;
  /** Empty for a binary file, and for one that only moved. */
  patch: string;
}

export type Happening =
  | { what: 'opened' | 'closed' | 'labelled' | 'pushed' | 'ready' | 'commented'; topic: Topic }
  | { what: 'reviewed'; topic: Pull }
  | { what: 'status'; status: Status };

export const isPull = (topic: Topic): topic is Pull => topic.kind === 'pull';

export class ForgeModel extends EventEmitter<{ happened: [Happening] }> {
  readonly accounts: Account[] = [];
  readonly topics: Topic[] = [];
  readonly statuses: Status[] = [];
  readonly hooks = new Map<number, { url: string; secret: string; events: string[] }>();
  readonly protectedBranches = new Set<string>();
  readonly deployKeys: { title: string; write: boolean }[] = [];
  #ids = 1000;

  constructor(
    readonly repository: Repository,
    /** Such as `team/app`. */
    readonly name: string,
    /** GitLab numbers issues and merge requests apart. */
    private readonly numbering: 'shared' | 'apart',
  ) {
    super();
  }

  nextId(): number {
    return ++this.#ids;
  }

  addAccount(login: string, role: Account['role'], token = `token-of-${login}-${this.nextId()}`): Account {
    const account = { id: this.nextId(), login, token, role };
    this.accounts.push(account);
    return account;
  }

  tipOf(branch: string, refs: string = this.#branches()): string | undefined {
    return refs
      .split('\n')
      .find((line) => line.startsWith(`refs/heads/${branch} `))
      ?.slice(-40);
  }

  /** With `from`, the branch is new and starts there. `null` deletes a file. Gives the commit. */
  commit(
    files: Record<string, Files[string] | null>,
    { branch = 'main', from }: { branch?: string; from?: string } = {},
  ): string {
    const { repository } = this;
    repository.git('checkout', '--quiet', '-B', branch, from ?? branch);
    const kept: Files = {};
    for (const [path, content] of Object.entries(files)) {
      if (content === null) repository.git('rm', '--quiet', path);
      else kept[path] = content;
    }
    repository.commit('Change files', kept);
    const commit = repository.git('rev-parse', 'HEAD');
    repository.git('checkout', '--quiet', 'main');
    this.noticePushes();
    return commit;
  }

  /** Takes in what was pushed to the branches of open pull requests. */
  noticePushes(): void {
    const refs = this.#branches();
    for (const pull of this.pulls.filter(({ state, fork }) => state === 'open' && !fork)) {
      const tip = this.tipOf(pull.head, refs);
      if (!tip || tip === pull.commit) continue;
      this.#moveHead(pull, tip);
      this.touch(pull, 'pushed');
    }
  }

  get pulls(): Pull[] {
    return this.topics.filter(isPull);
  }

  find(number: number, kind?: Topic['kind']): Topic | undefined {
    return this.topics.find((topic) => topic.number === number && (kind ?? topic.kind) === topic.kind);
  }

  note(author: Account, body: string): Note {
    const now = new Date().toISOString();
    return { id: this.nextId(), author, body, createdAt: now, updatedAt: now };
  }

  touch(topic: Topic, what?: 'opened' | 'closed' | 'labelled' | 'pushed' | 'ready' | 'commented'): void {
    topic.updatedAt = new Date().toISOString();
    if (what) this.emit('happened', { what, topic });
  }

  openIssue(author: Account, title: string, body = ''): Topic {
    return this.#open(this.#topic('issue', author, title, body));
  }

  /** A fork's branch is taken from this repository too. */
  openPull(
    author: Account,
    title: string,
    head: string,
    { base = 'main', body = '', draft = false, fork = false } = {},
  ): Pull {
    const pull = {
      ...this.#topic('pull', author, title, body),
      head,
      base,
      draft,
      fork,
      commit: '',
      reviews: [],
      threads: [],
    };
    this.#moveHead(pull, this.repository.git('rev-parse', `refs/heads/${head}`));
    return this.#open(pull);
  }

  close(topic: Topic): void {
    topic.state = 'closed';
    this.touch(topic, 'closed');
  }

  merge(pull: Pull): void {
    this.repository.git('merge', '--quiet', '--no-ff', '--no-edit', pull.commit);
    pull.state = 'merged';
    this.touch(pull, 'closed');
  }

  label(actor: Account, topic: Topic, name: string, added = true): void {
    if (topic.labels.has(name) === added) return;
    topic.labels[added ? 'add' : 'delete'](name);
    topic.labelEvents.push({ ...this.note(actor, name), added });
    this.touch(topic, 'labelled');
  }

  comment(author: Account, topic: Topic, body: string): Note {
    const note = this.note(author, body);
    topic.comments.push(note);
    this.touch(topic, 'commented');
    return note;
  }

  /** What a pending review holds is its author's alone, so none of it is kept. */
  review(
    author: Account,
    pull: Pull,
    verdict: Verdict,
    body: string,
    comments: (Place & { body: string })[] = [],
  ): Note {
    const review = { ...this.note(author, body), verdict };
    pull.reviews.push(review);
    if (verdict === 'PENDING') return review;
    for (const { body: said, ...place } of comments)
      pull.threads.push({ ...place, resolved: false, notes: [this.note(author, said)] });
    this.touch(pull);
    this.emit('happened', { what: 'reviewed', topic: pull });
    return review;
  }

  setStatus(fields: Omit<Status, 'id'>): Status {
    const status = { id: this.nextId(), ...fields };
    this.statuses.push(status);
    this.emit('happened', { what: 'status', status });
    return status;
  }

  latestStatuses(commit: string): Status[] {
    return [
      ...new Map(this.statuses.filter((one) => one.commit === commit).map((one) => [one.name, one])).values(),
    ];
  }

  conflicts({ base, commit }: Pull): boolean {
    try {
      this.repository.git('merge-tree', '--write-tree', base, commit);
      return false;
    } catch {
      return true;
    }
  }

  files({ base, commit }: Pull): ChangedFile[] {
    const diff = (...options: string[]): string =>
      this.repository.git('diff', '-M', ...options, `${base}...${commit}`);
    const patches = diff().split(/^(?=diff --git )/m);
    const names = diff('--name-status', '-z').matchAll(/(?:R\d+\0([^\0]+)|[A-Z])\0([^\0]+)/g);
    return [...names].map(([, oldPath, path = ''], at) => ({
      path,
      oldPath: oldPath ?? path,
      patch: /^@@ [^]*/m.exec(patches[at] ?? '')?.[0].replace(/\n$/, '') ?? '',
    }));
  }

  /** The lines that the diff shows of a file. An unchanged one has both numbers. */
  places(pull: Pull, path: string): Place[] {
    const patch = this.files(pull).find((file) => file.path === path)?.patch ?? '';
    return patch.split(/^(?=@@ )/m).flatMap((hunk) => {
      const [header = '', ...lines] = hunk.split('\n');
      let [before = 0, after = 0] = [/-(\d+)/, /\+(\d+)/].map((start) => Number(start.exec(header)?.[1]));
      return lines
        .filter((line) => /^[-+ ]/.test(line))
        .map(([sign]) => ({
          path,
          oldLine: sign === '+' ? undefined : before++,
          newLine: sign === '-' ? undefined : after++,
        }));
    });
  }

  #branches(): string {
    return this.repository.git('for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads');
  }

  #topic(kind: Topic['kind'], author: Account, title: string, body: string): Topic {
    const number =
      this.topics.filter((topic) => this.numbering === 'shared' || topic.kind === kind).length + 1;
    return {
      ...this.note(author, body),
      kind,
      number,
      title,
      state: 'open',
      labels: new Set(),
      labelEvents: [],
      comments: [],
    };
  }

  #open<Opened extends Topic>(topic: Opened): Opened {
    this.topics.push(topic);
    this.touch(topic, 'opened');
    return topic;
  }

  #moveHead(pull: Pull, commit: string): void {
    pull.commit = commit;
    this.repository.git(
      'update-ref',
      `refs/${this.numbering === 'shared' ? 'pull' : 'merge-requests'}/${pull.number}/head`,
      commit,
    );
  }
}
