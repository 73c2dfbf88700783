// The one account of what a push would take out. Publish shows it, and a push is held to it.
import { hash } from 'node:crypto';
import type { PushedFile, PushListing } from '@/lib/protocol/publishing';
import { Refusal } from '@/server/platform/refusal';
import { remembered } from '@/server/platform/remembered';
import { withBundle } from '@/server/projects/bundle';
import { gitLines } from '@/server/projects/git';
import { knownCommits, listTips } from '@/server/projects/mirror-contents';
import type { Mirror } from '@/server/projects/upstream';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Scanner } from '@/server/secrets/scanner';
import type { BranchStatus } from './branch-status';
import { filesBetween, filesOfCommits, type FileVersion, forkPoint, walk } from './commit-files';
import { findingsIn, type Scanning } from './findings';
import { countUncopied, pushedFiles } from './pushed-files';

export interface Listing extends PushListing {
  /** All of them, for the guards. */
  pushedFiles: PushedFile[];
  /** Commits that a rebase is said to have taken along, and has not. */
  uncopied: number;
}

/** All but the commit, and whether it overwrites, come from the server's own records. */
interface Question {
  commit: string;
  baseCommit: string | null;
  pushedCommit: string | null;
  /** The tips of all that the remote has. */
  published: string[];
  /** Earlier tips of the base. */
  formerBases: string[];
  /** Where a session began that did not begin on its base, as at a tag. */
  elsewhere: string | null;
  overwrites: boolean;
}

const MAX_COMMITS = 1000;
const MAX_CHANGES = 2000;
const KEPT = 100;
const NOTHING: Listing = {
  commits: [],
  totalCommits: 0,
  unpushed: 0,
  dropped: [],
  changes: [],
  totalChanges: 0,
  findings: [],
  pushedFiles: [],
  uncopied: 0,
};

/** By session and question. Publish asks every few seconds. */
const known = new Map<string, Promise<Listing>>();

const present = (...ids: (string | null)[]): string[] => ids.filter((id) => id !== null);

async function subjectsOf(folder: string, ids: string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const args = ['log', '--no-walk=unsorted', '--format=%H %<(300,trunc)%s', '--stdin'];
  const lines = await gitLines(args, { folder, input: `${ids.join('\n')}\n` });
  return new Map(lines.map((line) => [line.slice(0, 40), line.slice(41).trimEnd()]));
}

function changesOf(last: FileVersion[], versions: FileVersion[]): PushListing['changes'] {
  const changes = new Map<string, PushListing['changes'][number]['change']>();
  for (const { path, oldPath } of versions) changes.set(path, 'undone').set(oldPath ?? path, 'undone');
  for (const { path, oldPath, change } of last) changes.set(oldPath ?? path, 'deleted').set(path, change);
  return [...changes].map(([path, change]) => ({ path, change })).sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** `folder` has the commit and the mirror's objects. */
async function read(folder: string, question: Question, means: Scanning): Promise<Listing> {
  const { commit, baseCommit, pushedCommit, published, formerBases, elsewhere } = question;
  const leaving = await walk(folder, [commit], published);
  const unpushed = new Set(leaving);
  const bases = await knownCommits(
    folder,
    present(baseCommit, elsewhere).filter((id) => !unpushed.has(id)),
  );
  const [beyond, formerly, objects, versions, last] = await Promise.all([
    walk(folder, [commit], bases, '--date-order'),
    knownCommits(folder, formerBases).then((tips) => (tips.length > 0 ? walk(folder, tips, bases) : [])),
    walk(folder, [commit], published, '--objects', '--no-object-names'),
    filesOfCommits(folder, leaving),
    forkPoint(folder, commit, bases).then((from) => filesBetween(folder, from, commit)),
  ]);
  // Markers that were pushed on purpose are not asked about again.
  const sincePush =
    pushedCommit && leaving.length > 0 ? await filesBetween(folder, pushedCommit, commit) : [];
  const pushedAs = new Map(sincePush.map(({ path, before }) => [path, before]));
  const findings = await findingsIn(
    folder,
    {
      commits: leaving,
      versions,
      last: last.map((file) => ({ ...file, before: [...file.before, ...(pushedAs.get(file.path) ?? [])] })),
      objects: new Set(objects),
    },
    means,
  );

  const listed = beyond.slice(0, MAX_COMMITS);
  const subjects = await subjectsOf(folder, listed);
  const dropped = new Set(formerly);
  const changes = changesOf(last, versions);
  return {
    commits: listed.map((id) => ({ id, subject: subjects.get(id) ?? '', pushed: !unpushed.has(id) })),
    totalCommits: beyond.length,
    unpushed: leaving.length,
    dropped: listed.filter((id) => dropped.has(id)),
    changes: changes.slice(0, MAX_CHANGES),
    totalChanges: changes.length,
    findings,
    pushedFiles: await pushedFiles(folder, { ...question, bases }),
    uncopied: question.overwrites ? await countUncopied(folder, { commit, bases, pushedCommit }) : 0,
  };
}

/** Lists one session's commits. */
export class Lister {
  constructor(
    private readonly workspace: Executor,
    private readonly mirror: Mirror,
    private readonly scanner: () => Scanner,
  ) {}

  /** For showing. Commits that cannot leave are no reason to show nothing else. */
  async list(branchStatus: BranchStatus): Promise<Listing> {
    const { head: commit, shared, baseCommit, unpushed } = branchStatus;
    if (!commit || commit === baseCommit) return NOTHING;
    const { question, key } = await this.#ask(branchStatus, commit);
    const unlisted = (error: unknown): Listing => {
      if (error instanceof Refusal) return { ...NOTHING, unpushed, unlisted: error.message };
      throw error;
    };
    const listing = remembered(known, key, () =>
      withBundle(this.workspace, this.mirror, { commit, shared }, (folder) =>
        this.#read(folder, question),
      ).catch((error: unknown) => {
        // Another try at these commits would move as much, and end the same.
        if (error instanceof Refusal && ['bad_bundle', 'too_large'].includes(error.code))
          return unlisted(error);
        throw error;
      }),
    );
    for (const old of [...known.keys()].slice(0, -KEPT)) known.delete(old);
    return listing.catch(unlisted);
  }

  /** For pushing from `folder`. It is read anew, since the project's secrets may have changed. */
  async listIn(folder: string, branchStatus: BranchStatus, commit: string): Promise<Listing> {
    const { question, key } = await this.#ask(branchStatus, commit);
    const listing = await this.#read(folder, question);
    known.set(key, Promise.resolve(listing));
    return listing;
  }

  #read(folder: string, question: Question): Promise<Listing> {
    return read(folder, question, { scanner: this.scanner(), workspace: this.workspace });
  }

  async #ask(branchStatus: BranchStatus, commit: string): Promise<{ question: Question; key: string }> {
    const { branch, base, baseCommit, pushedCommit, start, startedOnBase, overwrites } = branchStatus;
    const { folder } = this.mirror;
    const { published, merged } = await listTips(folder, base);
    const question = {
      commit,
      baseCommit,
      pushedCommit,
      published,
      formerBases: startedOnBase ? present(start, ...merged) : merged,
      elsewhere: startedOnBase ? null : start,
      overwrites,
    };
    return {
      question,
      key: hash('sha256', JSON.stringify([folder, branch, question])),
    };
  }
}
