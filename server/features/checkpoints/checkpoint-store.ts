// The server's copy of one session's checkpoints: a bare repository that borrows the base's files from the mirror.
// What a sandbox sends is not trusted. It enters only as a pack that passes git's strict checks.
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import pLimit from 'p-limit';
import { EMPTY_TREE, type Manifest, manifest, type Position } from '@/lib/executor/checkpoints';
import { copyFromMirror, initMirror } from '@/server/projects/fetch-mirror';
import { GitError, type GitOptions, gitBytes, gitLines, streamGit } from '@/server/projects/git';
import { pinCommit } from '@/server/projects/mirror-contents';
import { MEGABYTE, TRANSFER_LIMIT_MS } from '@/server/projects/workspace-script';

const CHECKPOINTS_FOLDER = 'checkpoints';

export const storeFolder = (dataDir: string, sessionId: string): string =>
  join(dataDir, CHECKPOINTS_FOLDER, `${sessionId}.git`);

/** What the store answers for. Objects that it merely finds in the mirror may be pruned from there. */
export interface Holdings {
  /** Each checkpoint's commit, oldest first. */
  checkpoints: Map<string, string>;
  /** By ref: the commits that were checked out or being merged at each, with their history. */
  heads: Map<string, string>;
  /** Commits that are pinned in the mirror. */
  bases: string[];
}

export interface Delivery {
  id: string;
  commit: string;
  /** Commits of the mirror that the packs leave out. */
  bases: string[];
  /** A file with what the store lacks of the commit. */
  pack?: string;
  heads: string[];
  /** The same for the heads. */
  historyPack?: string;
}

export interface Stored {
  /** The checkpoints that went to make room, oldest first. */
  dropped: string[];
  /** Why it has the files, and not the commits. */
  withoutHistory?: string;
}

/** Ends the id of a checkpoint that serves only to bring back a lost volume. */
export const EDITS_SUFFIX = '-edits';

const FORKED = 'refs/forked';
const MAX_PACKS = 50;
const MAX_MANIFEST_BYTES = 16 * MEGABYTE;
const OWN_COMMIT = { GIT_AUTHOR_DATE: '@1 +0000', GIT_COMMITTER_DATE: '@1 +0000' };
const CONFIG = { 'core.fsync': 'all', 'user.name': 'Berth', 'user.email': 'berth@localhost' };

const linesOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');

export class CheckpointStore {
  readonly #inTurn = pLimit(1);
  readonly #packs: string;
  readonly #alternates: string;
  #removed = false;

  constructor(
    readonly folder: string,
    private readonly mirror: string,
    private readonly maxBytes: number,
  ) {
    this.#packs = join(folder, 'objects/pack');
    this.#alternates = join(folder, 'objects/info/alternates');
  }

  /** Resolves when all that has been handed to `add` is stored or refused. */
  settled(): Promise<void> {
    return this.#inTurn(() => undefined);
  }

  async holdings(): Promise<Holdings> {
    const listing = existsSync(this.#alternates)
      ? await this.#git(['for-each-ref', '--format=%(refname) %(objectname)'])
      : [];
    const under = (prefix: string): [string, string][] =>
      listing.flatMap((line) => {
        const [ref = '', commit = ''] = line.split(' ');
        return ref.startsWith(prefix) ? [[ref.slice(prefix.length), commit]] : [];
      });
    return {
      checkpoints: new Map(under('refs/checkpoints/')),
      heads: new Map(under('refs/history/')),
      bases: under('refs/bases/').map(([commit]) => commit),
    };
  }

  add({ id, commit, bases, pack, heads, historyPack }: Delivery): Promise<Stored> {
    return this.#inTurn(async () => {
      if (this.#removed) return { dropped: [] };
      await this.#open();
      for (const base of bases) await pinCommit(this.mirror, base);
      await this.#takeIn(pack);
      const withoutHistory = await this.#takeIn(historyPack).catch((error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        return error.message;
      });
      await this.#setRefs([
        ...bases.map((base) => `update refs/bases/${base} ${base}`),
        ...(withoutHistory ? [] : heads).map(
          (head, at) => `update refs/history/${id}/${at} ${head}^{commit}`,
        ),
        `update refs/checkpoints/${id} ${commit}^{commit}`,
      ]);
      if (id.endsWith(EDITS_SUFFIX)) await this.#dropOldEdits();
      return { dropped: pack || historyPack ? await this.#makeRoom() : [], withoutHistory };
    });
  }

  /** In a fork: notes the commit of the mirror that it took over, for a repository that must be rebuilt. */
  keepForked(commit: string): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#removed) return;
      await this.#open();
      await pinCommit(this.mirror, commit);
      await this.#setRefs([`update ${FORKED} ${commit}`]);
    });
  }

  async forked(): Promise<string | undefined> {
    if (!existsSync(this.#alternates)) return undefined;
    return (await this.#git(['for-each-ref', '--format=%(objectname)', FORKED]))[0];
  }

  async manifestOf(commit: string): Promise<Manifest> {
    const text = String(await gitBytes(['cat-file', 'commit', commit], this.#options(), MAX_MANIFEST_BYTES));
    return manifest.parse(JSON.parse(text.slice(text.indexOf('\n\n'))));
  }

  /** Where the repository stood at the latest checkpoint that says so, up to this one. */
  async positionUpTo(id?: string): Promise<Position | undefined> {
    for (const [each, commit] of [...(await this.holdings()).checkpoints].reverse()) {
      if (id !== undefined && each > id) continue;
      const { position } = await this.manifestOf(commit);
      if (position) return position;
    }
    return undefined;
  }

  async latestWithFiles(): Promise<string | undefined> {
    if (!existsSync(this.#alternates)) return undefined;
    const listing = await this.#git([
      'for-each-ref',
      '--format=%(refname:lstrip=2) %(tree)',
      'refs/checkpoints',
    ]);
    return listing.findLast((line) => !line.endsWith(EMPTY_TREE))?.split(' ')[0];
  }

  /**
   * A commit with a checkpoint's files alone: none that are ignored, and nothing of its repository. It still names
   * what is left out, since one from 0.1.0 takes some of the base's files for ignored, and a fork must keep those.
   */
  async filesAlone(commit: string): Promise<string> {
    const { uncovered, unmerged } = await this.manifestOf(commit);
    const facts: Manifest = { uncovered, unmerged };
    const options = { ...this.#options(JSON.stringify(facts)), env: OWN_COMMIT };
    return (await gitLines(['commit-tree', `${commit}^{tree}`], options)).join('');
  }

  /** The best ancestor that `commit` shares with a merge of the others. None if any of them is missing. */
  async mergeBase(commit: string, others: string[]): Promise<string | undefined> {
    return (await this.#git(['merge-base', commit, ...others]).catch(() => []))[0];
  }

  /** `revisions` are as `git rev-list` takes them. */
  pack(revisions: string[], ...options: string[]): AsyncGenerator<Buffer> {
    const args = ['pack-objects', '--revs', '--stdout', '--quiet', '--window=0', ...options];
    return streamGit(args, this.#options(linesOf(revisions)));
  }

  remove(): Promise<void> {
    this.#removed = true;
    return this.#inTurn(() => rm(this.folder, { recursive: true, force: true, maxRetries: 3 }));
  }

  #options(input?: GitOptions['input']): GitOptions {
    return { folder: this.folder, config: CONFIG, input, timeoutMs: TRANSFER_LIMIT_MS };
  }

  #git(args: string[], input?: GitOptions['input']): Promise<string[]> {
    return gitLines(args, this.#options(input));
  }

  async #open(): Promise<void> {
    if (!existsSync(this.#alternates)) {
      await rm(this.folder, { recursive: true, force: true });
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await initMirror(this.folder);
      // Relative, so that the data folder can move.
      await writeFile(this.#alternates, relative(join(this.folder, 'objects'), join(this.mirror, 'objects')));
    }
    await copyFromMirror(this.mirror, this.folder, ['shallow']);
  }

  /** The checks refuse a pack that refers to anything which is missing. */
  async #takeIn(pack?: string): Promise<undefined> {
    if (!pack) return;
    const input = createReadStream(pack);
    try {
      await this.#git(['index-pack', '--stdin', '--strict'], input);
    } finally {
      input.destroy();
      await this.#removePacks((name) => name.startsWith('tmp_'));
    }
  }

  async #setRefs(commands: string[]): Promise<void> {
    await this.#git(['update-ref', '--stdin'], linesOf(commands));
  }

  /** They must not crowd out those that people rewind to. A pack that is on its way may build on the last but one. */
  async #dropOldEdits(): Promise<void> {
    const { checkpoints, heads } = await this.holdings();
    const old = [...checkpoints.keys()].filter((id) => id.endsWith(EDITS_SUFFIX)).slice(0, -2);
    if (old.length > 0) await this.#drop(old, [...heads.keys()]);
  }

  /** With those of the `heads` that are theirs. */
  async #drop(ids: string[], heads: string[]): Promise<void> {
    const theirs = heads.filter((ref) => ids.some((id) => ref.startsWith(`${id}/`)));
    await this.#setRefs([
      ...ids.map((id) => `delete refs/checkpoints/${id}`),
      ...theirs.map((ref) => `delete refs/history/${ref}`),
    ]);
  }

  async #removePacks(chosen: (name: string) => boolean): Promise<void> {
    for (const name of (await readdir(this.#packs)).filter(chosen).sort())
      await rm(join(this.#packs, name), { force: true });
  }

  async #fits(maxPacks = Infinity): Promise<boolean> {
    const names = await readdir(this.#packs);
    const files = await Promise.all(names.map((name) => stat(join(this.#packs, name))));
    const packs = names.filter((name) => name.endsWith('.pack')).length;
    return packs <= maxPacks && files.reduce((sum, { size }) => sum + size, 0) <= this.maxBytes;
  }

  async #makeRoom(): Promise<string[]> {
    const dropped: string[] = [];
    if (await this.#fits(MAX_PACKS)) return dropped;
    for (;;) {
      const holdings = await this.holdings();
      await this.#repack(holdings);
      const [ids, heads] = [[...holdings.checkpoints.keys()], [...holdings.heads.keys()]];
      if (ids.length === 0 || (await this.#fits())) return dropped;
      // The last one gives up its commits before its files.
      const oldest = ids.length === 1 && heads.length > 0 ? [] : ids.slice(0, Math.ceil(ids.length / 8));
      if (oldest.length > 0) await this.#drop(oldest, heads);
      else await this.#setRefs(heads.map((ref) => `delete refs/history/${ref}`));
      dropped.push(...oldest);
    }
  }

  /** `git repack` would either copy the mirror, or rely on all that the mirror happens to have. */
  async #repack({ checkpoints, heads, bases }: Holdings): Promise<void> {
    const revisions = [
      ...checkpoints.values(),
      ...heads.values(),
      ...bases.flatMap((base) => [`^${base}`, `^${base}^{tree}`]),
    ];
    const options = ['--revs', '--quiet', '--delta-base-offset', '--threads=1', '--window-memory=64m'];
    const [hash] = await this.#git(['pack-objects', ...options, 'objects/pack/pack'], linesOf(revisions));
    await this.#removePacks((name) => !name.startsWith(`pack-${hash}.`));
    await this.#git(['pack-refs', '--all']);
  }
}
