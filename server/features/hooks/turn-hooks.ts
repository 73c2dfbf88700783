// The hooks around a turn, and how what any hook said reaches the agent.
import { textOf } from '@/lib/protocol/content';
import { HOOK_SOURCE, type HookRun } from '@/lib/protocol/hooks';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { type Delivery, type Due, TurnFailure } from '@/server/agent/agent';
import type { AgentState } from '@/server/agent/state';
import { newId } from '@/server/platform/ids';
import type { Contribution, Turn } from '@/server/session/contribution';
import { execute } from './execute';
import { type Hook, hooksFor } from './hook';
import { type HookRunner, type Run, toEvent } from './hook-runner';

const MAX_CONTINUATIONS = 8;
/** Starts the id of a Stop hook's message, so that a turn's own list of messages counts them. */
const CONTINUATION = 'hook:';
const NO_REASON = 'It gave no reason.';

/** Where a hook can only say yes or no, ending the turn is a no. */
const asObjection = ({ halt, ...run }: Run): Run =>
  halt ? { ...run, decision: 'block', reason: halt } : run;
const objects = ({ decision }: HookRun): boolean => decision === 'block';

export function turnHooks(runner: HookRunner): Contribution {
  const { profile } = runner.place;
  const start = profile ? undefined : sessionStart(runner);
  const unread = unreadRuns(runner);
  /** The text of the last message, if a hook's failure kept it back. Sending it again is the person's answer. */
  let unchecked: string | undefined;
  const promptHooks = async ({ source, author }: Delivery): Promise<Hook[]> =>
    source === undefined && author ? runner.hooksFor({ event: 'UserPromptSubmit' }) : [];

  return {
    reminders: [
      async (state, signal) => {
        if ((await runner.hooks()).length === 0) return undefined;
        await start?.({ state, signal });
        return unread(state);
      },
    ],

    mustReceive: async (message) => (await promptHooks(message)).some(({ background }) => !background),

    async receive(receipt, turn) {
      const { message } = receipt;
      await start?.(turn);
      const hooks = await promptHooks(message);
      if (hooks.length === 0) return receipt;
      const input = { prompt: message.text, prompt_id: message.messageId };
      const insists = message.text === unchecked;
      const runs = (await runner.run(hooks, { input }, turn))
        .map((run) => (insists && run.failure ? { ...run, decision: undefined, reason: undefined } : run))
        .map(asObjection);
      unchecked = runs.some((run) => run.failure && objects(run)) ? message.text : undefined;
      if (!runs.some(objects)) return { message, events: [...receipt.events, ...runs.map(toEvent)] };
      return {
        message: { ...message, content: [] },
        events: runs.map((run) => toEvent({ ...run, context: undefined })),
      };
    },

    async beforeEnd(turn) {
      const event = profile ? 'SubagentStop' : 'Stop';
      const hooks = await runner.hooksFor({ event, subject: profile?.type });
      const { state } = turn;
      // A command or a dropped message also ends a turn, but the agent has then finished nothing.
      if (hooks.length === 0 || runner.last('model.replied') < runner.last('turn.started')) return;
      const continued = state.turn?.messageIds.filter((id) => id.startsWith(CONTINUATION)).length ?? 0;
      const reply = state.history.messages.findLast((message) => message.role === 'assistant');
      const input = { stop_hook_active: continued > 0, last_assistant_message: textOf(reply?.content ?? []) };
      const runs = await runner.run(hooks, { input }, turn);
      const objections = runs.some(({ halt }) => halt) ? [] : runs.filter(objects);
      if (objections.length === 0 || continued >= MAX_CONTINUATIONS) {
        const notices = objections.map(({ hook, reason = NO_REASON }) => ({
          type: 'notice.posted' as const,
          level: 'warning' as const,
          text: `The ${event} hook “${hook}” sent the agent back ${continued} times, so the turn ends although it still objects: ${reason}`,
        }));
        return runner.record(...runs.map((run) => toEvent({ ...run, decision: undefined })), ...notices);
      }
      const text = objections
        .map(
          ({ hook, reason = NO_REASON }) =>
            `The repository's ${event} hook \`${hook}\` does not let you finish yet. Deal with what it says, or explain why you cannot:\n\n${reason}`,
        )
        .join('\n\n');
      runner.record(...runs.map(toEvent), {
        type: 'message.queued',
        messageId: CONTINUATION + newId(),
        text,
        source: HOOK_SOURCE,
      });
    },

    async beforeSummary({ trigger: cause, focus = '' }, turn) {
      const trigger = cause === 'person' ? 'manual' : 'auto';
      const hooks = await runner.hooksFor({ event: 'PreCompact', subject: trigger });
      if (hooks.length === 0) return undefined;
      const runs = (await runner.run(hooks, { input: { trigger, custom_instructions: focus } }, turn)).map(
        asObjection,
      );
      runner.record(...runs.map(toEvent));
      const objection = runs.find(objects);
      return (
        objection && `The hook “${objection.hook}” blocked the summary: ${objection.reason ?? NO_REASON}`
      );
    },
  };
}

/** Gives what hooks have said and the agent has not heard, or ends the turn if one of them wants that. */
function unreadRuns(runner: HookRunner): (state: AgentState) => Due[] {
  let readTo = 0;
  return ({ reminders, compaction: { replaced } }) => {
    const runs = runner.runsAfter(Math.max(readTo, replaced?.reason === 'cleared' ? replaced.seq : 0));
    const halting = runs.findLast(({ halt }) => halt);
    if (halting && halting.seq > runner.last('turn.started')) {
      throw new TurnFailure('stopped_by_hook', `The hook “${halting.hook}” ended the turn: ${halting.halt}`);
    }
    const due = runs.flatMap((run): Due[] => {
      const { seq, event, hook } = run;
      const kind = `hook ${seq}`;
      const text = saidToAgent(run);
      return text && !reminders.has(kind)
        ? [{ kind, text: `From the repository's ${event} hook \`${hook}\`:\n\n${text}` }]
        : [];
    });
    // What is due counts as read only once its reminder is stored, which Stop may prevent.
    if (due.length === 0) readTo = runs.at(-1)?.seq ?? readTo;
    return due;
  };
}

function saidToAgent(run: HookRun): string {
  const { event, context, reason = NO_REASON } = run;
  const objection =
    event.startsWith('PostToolUse') &&
    objects(run) &&
    `It objects to what was done. The call did run, so deal with this before you go on:\n\n${reason}`;
  return [objection, context].filter(Boolean).join('\n\n');
}

// SessionStart, and the variables that its hooks export.

/** Prints the environment before and after the file is sourced, with an empty entry between the two. */
const SOURCE_FILE =
  '[ -s "$0" ] || exit 0; env -0; printf "\\0"; . "$0" >&2; /bin/rm -f "$0"; /usr/bin/env -0';
const SOURCE_SECONDS = 30;
const SHELLS_OWN = ['_', 'PWD', 'OLDPWD', 'SHLVL'];

type Source = 'startup' | 'resume' | 'clear' | 'compact';

/** Gives the function that runs the hooks if they are due: once for each history, and again when the agent is loaded anew. */
function sessionStart(runner: HookRunner): (turn: Turn) => Promise<void> {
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
