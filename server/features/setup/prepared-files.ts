// What a prepared workspace holds, and how a session takes its copy into use.
//
// It keeps only what the set-up command added. The repository and its files are taken out, so each session makes its
// own checkout over the copy, and none of a session's work depends on the files below.
import { createHash } from 'node:crypto';
import { EMPTY_TREE } from '@/lib/executor/checkpoints';
import { runCommand } from '@/lib/executor/commands';
import { STATE_FOLDER } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { newId } from '@/server/platform/ids';
import { KEEP_FILES_MARK } from '@/server/projects/archives';
import { gitBytes } from '@/server/projects/git';
import { runScript } from '@/server/projects/workspace-script';
import { COPYING_MARK } from '@/server/sandbox/copy-files';
import type { Executor } from '@/server/sandbox/sandbox';

/** What a session needs to know of the preparation that its files come from. */
export const NOTES = `${STATE_FOLDER}/prepared`;

/** Lock files, and the manifests and settings that decide what is installed where there is none. */
const LOCK_FILES = `
  *.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json npm-shrinkwrap.json package.json pnpm-workspace.yaml
  .npmrc .yarnrc .yarnrc.yml deno.json patches/*.patch *.prisma
  *requirements*.txt requirements/*.txt constraints*.txt pyproject.toml pylock*.toml setup.py setup.cfg Pipfile
  environment.yml go.mod go.sum go.work Cargo.toml rust-toolchain* pom.xml *.gradle *.gradle.kts *.versions.toml
  gradle-wrapper.properties Gemfile composer.json mix.exs *.csproj .nvmrc .node-version .python-version
  .ruby-version .tool-versions mise.toml .pre-commit-config.yaml .gitmodules`
  .trim()
  .split(/\s+/);
const MAX_NAMED_FILES = 200;

/** Git's patterns for the files that a set-up depends on: the lock files, and those that the command names. */
export function lockPatterns(command: string): string[] {
  const words = [...command.matchAll(/[\w./-]+/g)].map(([word]) => word.replace(/^(\.|\/workspace)\//, ''));
  const paths = words.filter((word) => /^[\w.][\w./-]*\w$/.test(word) && !word.includes('..'));
  const named = new Set([...(words.includes('make') ? ['Makefile'] : []), ...paths]);
  return [
    ...LOCK_FILES.map((name) => `:(glob)**/${name}`),
    // With a bracket it fits a file, and not all that a folder of that name holds.
    ...[...named].slice(0, MAX_NAMED_FILES).map((path) => `:(glob)${path.slice(0, -1)}[${path.slice(-1)}]`),
  ];
}

/** A hash of those files in a commit of the mirror. */
export async function lockHash(folder: string, commit: string, command: string): Promise<string> {
  const args = ['diff-tree', '-r', '-z', EMPTY_TREE, commit, '--', ...lockPatterns(command)];
  return createHash('sha256')
    .update(await gitBytes(args, { folder }))
    .digest('hex');
}

const FUNCTIONS = `
locks() {
  local patterns; mapfile -t patterns <<<"$PATTERNS"
  git ls-files -z --cached --others --exclude-standard -- "\${patterns[@]}" |
    { xargs -0 -r sha256sum -- 2>/dev/null || true; }
}
settings() { git config --local --list -z | LC_ALL=C sort -z; }
`;

const BEFORE = `${FUNCTIONS}
mkdir -p ${NOTES}
locks >${NOTES}/locks-before
settings >${NOTES}/settings-before
`;

// A set-up may also have changed the repository's files, installed hooks or set git's options.
const SEAL = `${FUNCTIONS}
locks >${NOTES}/locks-after
settings | LC_ALL=C comm -z -13 ${NOTES}/settings-before - >${NOTES}/settings
mkdir ${NOTES}/git
for name in hooks info; do [ ! -d .git/$name ] || cp -a .git/$name ${NOTES}/git; done
git diff-index --patch --binary --submodule=diff "$COMMIT" >${NOTES}/changes
git status --porcelain -z --no-renames --untracked-files=normal --ignored=matching |
  sed -z -n '/^[?!]/p' >${NOTES}/made
git submodule --quiet foreach --recursive 'printf "%s/.git\\0" "$displaypath"' >${NOTES}/own
sed -z 's/^/?? /' ${NOTES}/own >>${NOTES}/made
git ls-files -z --recurse-submodules >>${NOTES}/own
xargs -0 -r rm -rf -- .git <${NOTES}/own
sed -z -n 's|/[^/]*$||p' ${NOTES}/own | sort -z -u -r |
  { xargs -0 -r rmdir --parents --ignore-fail-on-non-empty -- 2>/dev/null || true; }
rm ${NOTES}/own ${NOTES}/settings-before
find ${STATE_FOLDER} -mindepth 1 -maxdepth 1 ! -path ${NOTES} -exec rm -rf {} +
printf %s "$COMMAND" >${NOTES}/command
echo "$ID" >${NOTES}/id
sync --file-system .
`;

// An archive has all of a workspace but its ignored folders.
const KEEP_IGNORED_FOLDERS = `
[ -e ${NOTES}/id ] && mkdir ${NOTES}/cleared 2>/dev/null || exit 0
sed -z '\\,^!! .*/$,d; s/^...//' ${NOTES}/made | xargs -0 -r rm -rf --
touch ${KEEP_FILES_MARK}
`;

// What another ref does not ignore, or would not have made, must not count as the session's changes. What an
// archive brought is newer than the copy, and stays.
const TIDY = `
[ -e ${NOTES}/id ] && [ -d .git ] && mkdir ${NOTES}/tidied 2>/dev/null || exit 0
mkdir -p .git/info; touch .git/info/exclude
lines=$(grep -vxF -f .git/info/exclude ${NOTES}/git/info/exclude 2>/dev/null) || true
[ -z "$lines" ] || printf '\\n%s\\n' "$lines" >>.git/info/exclude
kinds='!'
[ ! -s ${NOTES}/locks-before ] || sha256sum --status --check ${NOTES}/locks-before 2>/dev/null || kinds='!?'
older=()
if [ "$RESTORED" = true ]; then [ -e ${NOTES}/cleared ] || exit 0; older=(! -cnewer ${NOTES}/cleared); fi
sed -z -n "s/^[$kinds]. //p" ${NOTES}/made |
  xargs -0 -r git --literal-pathspecs ls-files -z --others --exclude-standard -- | sed -z 's|^|./|' |
  xargs -0 -r bash -c 'find "\${@:$1+2}" -maxdepth 0 "\${@:2:$1}" -print0' find \${#older[@]} "\${older[@]}" >${NOTES}/strays
[ -s ${NOTES}/strays ] || exit 0
rm ${NOTES}/command
xargs -0 rm -rf -- <${NOTES}/strays
sed -z 's|/[^/]*$||' ${NOTES}/strays | sort -z -u -r |
  { xargs -0 rmdir --parents --ignore-fail-on-non-empty -- 2>/dev/null || true; }
`;

// The files as they are now decide, since a fork or an archive may have changed a lock file without committing it,
// and a checkpoint from before its source's set-up lacks the small files that the set-up makes.
const ADOPT = `set -euo pipefail; exec 2>/dev/null${FUNCTIONS}
[ ! -e ${COPYING_MARK} ]
printf %s "$COMMAND" | cmp -s - ${NOTES}/command
now=$(locks)
[ -z "$(grep -vxF -f ${NOTES}/locks-before -f ${NOTES}/locks-after <<<"$now")" ]
[ -z "$(cut -c 67- ${NOTES}/locks-before | grep -vxF -f <(cut -c 67- <<<"$now"))" ]
while IFS= read -r -d '' entry; do [ -e "\${entry:3}" ] || [ -L "\${entry:3}" ]; done <${NOTES}/made
if grep -q '^diff ' ${NOTES}/changes; then
  git apply --reverse --check ${NOTES}/changes || git apply --whitespace=nowarn ${NOTES}/changes
fi
tar --create --directory=${NOTES}/git . | tar --extract --directory=.git --skip-old-files
while IFS= read -r -d '' entry; do git config "\${entry%%$'\\n'*}" "\${entry#*$'\\n'}"; done <${NOTES}/settings
cat ${NOTES}/id
`;

/** What an install leaves, which follows from the lock files alone. */
const INSTALLED = String.raw`/(node_modules|\.?venv|vendor|\.bundle|\.yarn|\.pnp\.[^/]+|\.husky/_|[^/]+\.egg-info|__pycache__|\.env[^/]*|\.git)(/|$)`;
/** These copy the repository's own code in among the packages. */
const INSTALLS_SOURCES =
  /\bpip3? install\b(?![^\n&;]* (-e|--editable)\b)[^\n&;]* ["']?\.(\/|\[|["'\s;]|$)|--no-editable|\b(go|make|cargo|mvnw?|setup\.py) [^\n&;]*\binstall\b/;

// Without its command in the notes, a copy is not adopted.
const DROP_BUILT = `
sed -z 's|^...|/|' ${NOTES}/made | { grep -z -v -E "$INSTALLED" || true; } | sed -z 's|^/||' >${NOTES}/built
xargs -0 -r git --literal-pathspecs clean -d -x --force --force --quiet -- <${NOTES}/built
if [ -s ${NOTES}/built ] || [ "$INSTALLS_SOURCES" = true ] || grep -q '^diff ' ${NOTES}/changes; then rm -f ${NOTES}/command; fi
`;

const variablesFor = (command: string): Record<string, string> => ({
  COMMAND: command,
  PATTERNS: lockPatterns(command).join('\n'),
});

/** After the checkout, and before the set-up command. */
export function noteCheckout(sandbox: Executor, command: string): Promise<void> {
  return runScript(sandbox, { text: BEFORE, env: variablesFor(command), failure: 'git failed.' });
}

export function seal(
  sandbox: Executor,
  { id, commit, command }: { id: string; commit: string; command: string },
): Promise<void> {
  const env = { ...variablesFor(command), ID: id, COMMIT: commit };
  return runScript(sandbox, { text: SEAL, env, failure: 'What the set-up command made could not be kept.' });
}

/** Gets a fresh copy ready for an archive to be unpacked over it. */
export function makeRoomForArchive(sandbox: Executor): Promise<void> {
  return runScript(sandbox, {
    text: KEEP_IGNORED_FOLDERS,
    failure: 'It could not be cleared for the archive.',
  });
}

/** After the checkout or the archive, and before anybody works there. */
export function tidyCopy(sandbox: Executor, { restored }: { restored: boolean }): Promise<void> {
  const env = { RESTORED: String(restored) };
  return runScript(sandbox, {
    text: TIDY,
    env,
    failure: 'Files of the prepared workspace may show as changes.',
  });
}

/** After the checkout. What the set-up built is another commit's, so it goes, and the set-up is then due again. */
export function dropBuiltFiles(sandbox: Executor, command: string): Promise<void> {
  return runScript(sandbox, {
    text: DROP_BUILT,
    env: { INSTALLED, INSTALLS_SOURCES: String(INSTALLS_SOURCES.test(command)) },
    failure: 'What the set-up built for the default branch could not be removed.',
  });
}

/** Gives the id of the prepared workspace that this one is a copy of, unless the command must run here too. */
export async function adopt(workspace: Executor, command: string): Promise<string | undefined> {
  const input = { id: newId(), command: ADOPT, cwd: WORKSPACE, env: variablesFor(command) };
  const { exitCode, output } = await workspace.call(runCommand, input);
  return exitCode === 0 ? output.trim() : undefined;
}
