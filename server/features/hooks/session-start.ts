// SessionStart, and the variables that its hooks export.
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { AgentState } from '@/server/agent/state';
import { newId } from '@/server/platform/ids';
import type { Turn } from '@/server/session/contribution';
import { execute } from './execute';
import { type Hook, hooksFor } from './hook';
import { type HookRunner, toEvent } from './hook-runner';

/** Prints the environment before and after the file is sourced, with an empty entry between the two. */
const SOURCE_FILE =
  '[ -s "$0" ] || exit 0; env -0; printf "\\0"; . "$0" >&2; /bin/rm -f "$0"; /usr/bin/env -0';
const SOURCE_SECONDS = 30;
const SHELLS_OWN = ['_', 'PWD', 'OLDPWD', 'SHLVL'];

type Source = 'startup' | 'resume' | 'clear' | 'compact';

/** Gives the function that runs the hooks if they are due: once for each history, and again when the agent is loaded anew. */
export function sessionStart(runner: HookRunner): (turn: Turn) => Promise<void> {
  let startedAt: number | undefined;

  return async (turn) => {
    const since = turn.state.compaction.replaced?.seq ?? 0;
    if (startedAt === since) return;
    const inForce = await runner.hooks();
    if (!inForce.some(({ event }) => event === 'SessionStart')) return;
    const earlier = runner.runsAfter(since).filter(({ event }) => event === 'SessionStart');
    const source = sourceOf(turn.state, inForce, earlier.length > 0);
    const hooks = hooksFor(inForce, { event: 'SessionStart', subject: source });
    const file = `/tmp/berth-env-${newId()}`;
    const extras = { input: { source, model: runner.place.model().name }, env: { CLAUDE_ENV_FILE: file } };
    const runs = await runner.run(hooks, extras, turn);
    const variables = runs.length > 0 ? await exportedTo(file, runner, turn.signal) : [];
    const isNews = (context?: string): boolean => !earlier.some((run) => run.context === context);
    runner.record(
      ...runs.map((run) => toEvent(isNews(run.context) ? run : { ...run, context: undefined })),
      ...(variables.length > 0
        ? [{ type: 'hook.exported' as const, variables: Object.fromEntries(variables) }]
        : []),
    );
    startedAt = since;
  };
}

function sourceOf({ compaction }: AgentState, hooks: Hook[], ranBefore: boolean): Source {
  const { replaced, replies } = compaction;
  if (ranBefore) return 'resume';
  if (replaced) return replies > 0 ? 'resume' : replaced.reason === 'cleared' ? 'clear' : 'compact';
  // Hooks that were trusted in the middle of a session have yet to set it up.
  const setsUp = hooksFor(hooks, { event: 'SessionStart', subject: 'startup' }).length > 0;
  return replies === 0 || setsUp ? 'startup' : 'resume';
}

/** The file is read once, since it lies in the scratch space of one scope and the variables must outlast both. */
async function exportedTo(
  file: string,
  runner: HookRunner,
  signal: AbortSignal,
): Promise<[string, string][]> {
  const program = {
    command: 'bash',
    args: ['--norc', '-c', SOURCE_FILE, file],
    timeoutSeconds: SOURCE_SECONDS,
  };
  const exit = await execute(program, { sandbox: runner.place.sandbox, cwd: WORKSPACE, stdin: '' }, signal);
  const problem = 'failure' in exit ? `it ${exit.failure}` : exit.stderr.replaceAll(file, 'the file').trim();
  if (problem) runner.warn(`Reading what SessionStart hooks wrote to CLAUDE_ENV_FILE: ${problem}`);
  if ('failure' in exit) return [];
  const [before = [], after = []] = exit.stdout.split('\0\0').map((listing) => listing.split('\0'));
  return after.flatMap((entry): [string, string][] => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(entry) ?? [];
    return name && !before.includes(entry) && !SHELLS_OWN.includes(name) ? [[name, value]] : [];
  });
}
