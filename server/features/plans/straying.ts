// Tells agents of the approved paths, and of changes outside them. This is advice: the push is what holds them.
import { UPDATED_BASE_REF } from '@/lib/executor/checkpoints';
import { isReadOnly } from '@/lib/protocol/permissions';
import { MAX_PLAN_PATHS } from '@/lib/protocol/plan-paths';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { coveredBy } from '@/lib/text/plan-paths';
import { worktreeAround } from '@/lib/text/worktrees';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import type { Database } from '@/server/db/database';
import { readScript } from '@/server/projects/workspace-script';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { noted } from '@/server/tools/wording';
import { listed } from './contract';
import { approvedPaths, readPlan } from './plan';

const KIND = 'plan-paths';
const UNBOUNDED = 'The approved plan no longer limits which files you may change.';

// A file is the session's own change if it is in each list: it or its pushed version differs from the base, and it differs
// from what an open merge brings and from the pushed branch. A list ends with an empty entry. Untracked files follow.
const SCRIPT = `
cd "$ROOT"
commit() { git rev-parse --quiet --verify "$1^{commit}" || true; }
names() { timeout 10 git -c core.fsmonitor=false diff --name-only --no-renames --ignore-submodules=dirty -z "$1" --; }
base=$(git merge-base HEAD $START $(commit ${UPDATED_BASE_REF}) 2>/dev/null || git hash-object -t tree /dev/null)
pushed=$(commit "refs/remotes/origin/$BRANCH")
names $base
if [ -n "$pushed" ] && git merge-base --is-ancestor $pushed HEAD; then names $base...$pushed || true; fi
printf '\\0'
for side in $(commit MERGE_HEAD) $pushed; do names $side; printf '\\0'; done
timeout 10 git -c core.fsmonitor=false ls-files -z --others --exclude-standard
`;

/** What a commit of everything in `root` would add to the next push. */
async function ownChanges({ workspace, row }: Session, root: string): Promise<string[]> {
  const env = { ROOT: root, START: row.baseCommit ?? '', BRANCH: row.branch };
  const output = await readScript(workspace, {
    text: SCRIPT,
    env,
    failure: 'git could not list the changes.',
  });
  const lists: Set<string>[] = [new Set()];
  for (const entry of output.split('\0').slice(0, -1)) {
    if (entry === '') lists.push(new Set());
    else lists.at(-1)?.add(entry);
  }
  const untracked = lists.pop() ?? [];
  const [first = [], ...others] = lists;
  return [...[...first].filter((path) => others.every((list) => list.has(path))), ...untracked];
}

interface Bounds {
  paths: string[];
  covers: (path: string) => boolean;
}
export type BoundsOf = (session: Session) => Bounds | undefined;

/** Keeps each session's approved paths in memory, so that no step reads the log for them. */
export function rememberedBounds(database: Database): BoundsOf {
  const known = new WeakMap<Session, { bounds?: Bounds }>();
  return (session) => {
    if (!known.has(session)) {
      const paths = approvedPaths(readPlan(database, session.id));
      known.set(session, { bounds: paths && { paths, covers: coveredBy(paths) } });
      const unsubscribe = session.log.subscribe(({ type }) => {
        if (type !== 'plan.decided') return;
        known.delete(session);
        unsubscribe();
      });
    }
    return known.get(session)?.bounds;
  };
}

export function straying(boundsOf: BoundsOf): Extension {
  return {
    name: 'plan-paths',
    stage: 'brief',
    contribute: (place) => (place.profile?.readOnly ? {} : watch(place, () => boundsOf(place.session))),
  };
}

function watch({ session, profile, gate }: AgentPlace, boundsNow: () => Bounds | undefined): Contribution {
  const remedy = profile
    ? 'say in your report that wider paths are needed'
    : 'ask for wider paths with ExitPlanMode';
  /** By root, the strays that this agent's history names. */
  const told = new Map<string, Set<string>>();
  return {
    reminders: [
      (state) => {
        const { paths } = boundsNow() ?? {};
        const last = stillTold(state, KIND);
        if (!paths && !last) return undefined;
        const text = paths
          ? `The approved plan covers only these paths, from the repository's root. Changes to other files cannot be pushed; if the work needs them, ${remedy}.\n\n${listed(paths, MAX_PLAN_PATHS)}`
          : UNBOUNDED;
        if (systemReminder(KIND, text).text === last?.text) return undefined;
        told.clear();
        return { kind: KIND, text };
      },
    ],

    async afterCall({ tool, input }, result, { state }) {
      const { covers } = boundsNow() ?? {};
      if (!covers || isReadOnly(gate.policy)) return result;
      const touches = tool.touches(input);
      const harmless = tool.readOnly || ('reaches' in touches && touches.reaches === 'session');
      // A call that waited for a job is the first to follow what the job did.
      if (harmless && !result.polled) return result;

      const edited = result.details?.kind === 'diff' ? result.details.path : undefined;
      const root = worktreeAround(edited ?? result.cwd ?? state.cwd) ?? WORKSPACE;
      const file = edited?.slice(root.length + 1) ?? '';
      if (edited && (!edited.startsWith(`${root}/`) || covers(file))) return result;

      const outside = (await ownChanges(session, root)).filter((path) => !covers(path));
      const known = told.get(root);
      told.set(root, new Set(outside));
      const news = outside.filter((path) => path === file || !known?.has(path));
      if (news.length === 0) return result;
      return noted(
        result,
        `These changed files are outside the approved plan, so a push will be refused:\n${listed(news, 20)}\n` +
          `Revert your changes to them, or ${remedy}. Leave changes that are not yours, and mention them.`,
      );
    },
  };
}
