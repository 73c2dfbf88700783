// An archived session's workspace, as one file on the server. It is made and unpacked only in a sandbox.
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { REMOVE_LOCKS } from '@/lib/executor/git-locks';
import { unpackFiles } from '@/lib/executor/backup';
import { writeFile } from '@/lib/executor/files';
import { STATE_FOLDER } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Executor } from '@/server/sandbox/sandbox';
import { type Checkout, identityOf, SET_IDENTITY } from './check-out';
import { knownCommits, pinCommit } from './mirror-contents';
import { sendCommits } from './send-commits';
import { MEGABYTE, readScript, runScript, saveScript, TRANSIT, withTransitFile } from './workspace-script';

/** The commit that a session began at, and the mirror that keeps it. */
export interface Start {
  folder: string;
  commit: string | null;
}

const MAX_ARCHIVE_BYTES = 2048 * MEGABYTE;
const OWN_OBJECTS = `${STATE_FOLDER}/archived.pack`;
const CHECKPOINTS = `${STATE_FOLDER}/checkpoints`;
/** Says that the workspace holds only ignored folders, which an archive lacks and is unpacked around. */
export const KEEP_FILES_MARK = `${STATE_FOLDER}/keep-files`;

// Left out are ignored folders, and the history that the mirror has. If git cannot tell which, nothing is.
// A worktree is ignored and holds work, so it is saved like the workspace itself, with the folders that lead to it.
// A name that tar would misread in its list is not listed, and so is saved.
const SAVE = `
left_out=$(mktemp); trap 'rm -f "$left_out" ${OWN_OBJECTS}' EXIT
trees=$(git worktree list --porcelain 2>/dev/null | sed -n 's|^worktree \\(.*\\)|\\1/|p') || true
while IFS= read -r tree; do
  [ -e "$tree.git" ] || continue
  git -C "$tree" status --porcelain -z --no-renames --untracked-files=normal --ignored=matching 2>/dev/null |
    LC_ALL=C sed -z -n '/\\n/d; s|^!! \\(.*[^[:space:]]\\)/$|\\1|p' |
    while IFS= read -r -d '' folder; do
      [[ $'\\n'$trees == *$'\\n'"$tree$folder/"* ]] || printf '%s\\n' "\${tree#/}$folder"
    done || true
done <<<"$trees" >"$left_out"
if [ -n "$START" ] && { echo "^$START"; cat .git/MERGE_HEAD 2>/dev/null || true; } |
  git pack-objects --quiet --revs --all --reflog --indexed-objects --stdout >${OWN_OBJECTS} 2>/dev/null
then echo ${WORKSPACE.slice(1)}/.git/objects >>"$left_out"
else : >${OWN_OBJECTS}
fi
tar --create --gzip --file=- --directory=/ --anchored --no-wildcards --exclude-from="$left_out" \\
  ${WORKSPACE.slice(1)} ${OWN_OBJECTS.slice(1)} $([ ! -d ${CHECKPOINTS} ] || echo ${CHECKPOINTS.slice(1)})
`;

// Nobody has worked here yet, so what an earlier try left can go.
const UNPACK = `
rm ${KEEP_FILES_MARK} 2>/dev/null || { chmod -R u+rwX .; find . -mindepth 1 -delete; }
tar --extract --gzip --preserve-permissions --file="$ARCHIVE" --directory=/
if [ -s ${OWN_OBJECTS} ]; then
  mkdir -p .git/objects/pack .git/objects/info
  git index-pack --stdin <${OWN_OBJECTS} >/dev/null
  echo lacks-history
fi
rm ${OWN_OBJECTS}
${REMOVE_LOCKS}
# It may have been handed over meanwhile, and it may have no repository.
${SET_IDENTITY} || true
`;

export const ARCHIVES_FOLDER = 'archives';

/** `restored` is a whole sandbox from a backup, until its first use. If both exist, `archived` is the newer. */
export function archiveNames(sessionId: string): { archived: string; restored: string } {
  return { archived: `${sessionId}.tar.gz`, restored: `${sessionId}.tar` };
}

export class Archives {
  constructor(private readonly folder: string) {}

  has(sessionId: string): boolean {
    return existsSync(this.#fileOf(sessionId)) || existsSync(this.#fileOf(sessionId, 'restored'));
  }

  isFromBackup(sessionId: string): boolean {
    return !existsSync(this.#fileOf(sessionId)) && this.has(sessionId);
  }

  /** Nothing else may run in the sandbox. Resolves once the whole archive is on the disk. */
  async save(executor: Executor, sessionId: string, { folder, commit }: Start): Promise<void> {
    const [start = ''] = await knownCommits(folder, commit ? [commit] : []);
    if (start) await pinCommit(folder, start);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const file = `${this.#fileOf(sessionId)}.part`;
    const failure = 'The workspace could not be saved, so it stays as it is.';
    try {
      // What programs left when they were ended, an earlier try among them.
      await runScript(executor, { text: `${REMOVE_LOCKS}; rm -rf ${TRANSIT}`, failure });
      await saveScript(
        executor,
        { text: SAVE, env: { START: start }, failure },
        { file, maxBytes: MAX_ARCHIVE_BYTES, what: 'The workspace stays as it is, because its archive' },
      );
      await flush(file);
      await rename(file, this.#fileOf(sessionId));
      await flush(this.folder);
    } finally {
      await rm(file, { force: true });
    }
  }

  async unpack(
    executor: Executor,
    sessionId: string,
    { folder, commit }: Start,
    owner: Checkout['author'],
  ): Promise<void> {
    if (this.isFromBackup(sessionId)) {
      const body = createReadStream(this.#fileOf(sessionId, 'restored'));
      await executor.call(unpackFiles, {}, { body }).finally(() => body.destroy());
      return;
    }
    const said = await withTransitFile(executor, async (path) => {
      const body = createReadStream(this.#fileOf(sessionId));
      await executor.call(writeFile, { path }, { body }).finally(() => body.destroy());
      return readScript(executor, {
        text: UNPACK,
        env: { ARCHIVE: path, ...identityOf(owner) },
        failure: 'Its archive could not be unpacked.',
      });
    });
    // An archive without a repository has nothing to add the history to.
    if (!said.includes('lacks-history')) return;
    const [start] = await knownCommits(folder, commit ? [commit] : []);
    if (start) await sendCommits(executor, { folder, commit: start });
  }

  async remove(sessionId: string): Promise<void> {
    const file = this.#fileOf(sessionId);
    const files = [file, `${file}.part`, this.#fileOf(sessionId, 'restored')];
    await Promise.all(files.map((each) => rm(each, { force: true })));
  }

  #fileOf(sessionId: string, kind: 'archived' | 'restored' = 'archived'): string {
    return join(this.folder, archiveNames(sessionId)[kind]);
  }
}

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}
