import type { ModelChoice } from '@/lib/protocol/models';
import { cutLine } from '@/lib/text/cut';
import { requestSize } from '@/server/agent/compaction/compaction';
import type { Database } from '@/server/db/database';
import { usageByModel } from '@/server/db/model-calls';
import type { SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { rewindCommand } from '@/server/features/checkpoints';
import { nearestAllowed, readPlan, type SessionPolicies } from '@/server/features/plans';
import type { Models } from '@/server/model/models';
import { prompt } from '@/server/platform/prompts';
import { type Command, say } from '@/server/session/command';
import { context } from './context-command';

const clear: Command = {
  name: 'clear',
  description: 'Start afresh: the agent forgets the conversation and its todos',
  afterWork: true,
  answer: ({ args }) =>
    args ? say('refused', 'Nothing was cleared. Send /clear alone, and then your message.') : undefined,
  deliver(_args, state, { log }) {
    // Right after a summary there is no prompt to measure, but the summary's own figure has it.
    const unmeasured = state.configuration ? 0 : Math.max(0, log.activity.contextTokens - requestSize(state));
    const tokens = { before: unmeasured + requestSize(state), after: unmeasured + requestSize(state, []) };
    return {
      events: [
        { type: 'history.reset', reason: 'cleared', content: [], tokens },
        { type: 'todos.updated', todos: [] },
      ],
    };
  },
};

const compact: Command = {
  name: 'compact',
  argumentHint: '[what to keep]',
  description: 'Replace the conversation with a summary',
  deliver: (args) => ({
    events: [{ type: 'summary.requested', trigger: 'person', focus: args || undefined }],
  }),
};

const init: Command = {
  name: 'init',
  argumentHint: '[what to cover]',
  description: 'Have the agent draft a CLAUDE.md',
  takesImages: () => true,
  deliver: (wishes) => ({ text: prompt('commands/init', { wishes }).trimEnd() }),
};

function cost(database: Database): Command {
  return {
    name: 'cost',
    description: "Show the session's tokens and cost, by model",
    answer: ({ session }) => ({ output: { kind: 'cost', models: usageByModel(database, session.id) } }),
  };
}

export function builtInCommands({
  database,
  models,
  policies,
}: Core & { policies: SessionPolicies }): Command[] {
  // A slash and Enter twice runs the first, so that must not be one that loses anything.
  return [
    context(database, models),
    cost(database),
    model(models),
    plan(policies),
    go(database, policies),
    compact,
    clear,
    rewindCommand(database),
    init,
  ];
}

function plan(policies: SessionPolicies): Command {
  return {
    name: 'plan',
    argumentHint: '[task]',
    description: 'Switch to plan mode, and plan the task',
    takesImages: Boolean,
    answer({ session, person, args }) {
      const { mode } = session.policy;
      if (mode !== 'plan') {
        // Leaving plan mode must not land the session in a freer mode than it came from.
        policies.chooseNextMode(session, mode, person);
        policies.change(session, { mode: 'plan' }, person.id);
      }
      return args ? undefined : say('done', 'In plan mode. The agent changes nothing until it leaves it.');
    },
  };
}

function go(database: Database, policies: SessionPolicies): Command {
  return {
    name: 'go',
    argumentHint: '[message]',
    description: 'Leave plan mode, where the project allows it',
    takesImages: Boolean,
    answer({ session, person, args }) {
      const planning = session.policy.mode === 'plan';
      if (planning) {
        const mode = nearestAllowed(database, readPlan(database, session.id).nextMode);
        policies.change(session, { mode }, person.id);
      }
      return args
        ? undefined
        : say('done', planning ? 'Left plan mode.' : 'The session is not in plan mode.');
    },
  };
}

type Option = { choice: ModelChoice; model: string; endpoint: string; current: boolean };

const nameOf = ({ model, endpoint }: Option): string => `${model} at ${endpoint}`;

function model(models: Models): Command {
  return {
    name: 'model',
    argumentHint: '[name]',
    description: 'List the models, or switch to one',
    answer({ session, args }) {
      const { row } = session;
      const options = optionsFor(models, row);
      if (!args) {
        const listed = options.map(({ model, endpoint, current }) => ({ model, endpoint, current }));
        return { output: { kind: 'models', models: listed } };
      }
      const [chosen, ...rivals] = matching(options, args.toLowerCase(), row.endpointId);
      if (!chosen || rivals.length > 0) {
        const offered = (chosen ? [chosen, ...rivals] : options).map(nameOf).join(', ') || 'none';
        const fault = chosen ? 'More than one model fits' : 'No model fits';
        return say('refused', `${fault} "${cutLine(args, 100)}". The choices are: ${offered}.`);
      }
      return {
        ...say('done', `The model is ${nameOf(chosen)}.`),
        events: chosen.current ? [] : [{ type: 'model.chosen', ...chosen.choice }],
      };
    },
  };
}

function optionsFor(models: Models, session: SessionRow): Option[] {
  const inUse = models.describe(session);
  const usable = models
    .ofProject(session.projectId)
    .endpoints.filter(({ allowed, ready }) => allowed && ready);
  return usable.flatMap(({ id: endpointId, name: endpoint, model: main, smallModel }) =>
    [...new Set([main, smallModel])].map((model) => ({
      choice: { endpointId, size: model === main ? 'main' : 'small' },
      model,
      endpoint,
      current: endpointId === inUse.endpointId && model === inUse.name,
    })),
  );
}

/** A whole name beats a part of one, and the session's own endpoint beats the others. */
function matching(options: Option[], wanted: string, ownEndpoint: string): Option[] {
  const exact = options.filter((option) =>
    [nameOf(option), option.model, option.choice.size].some((name) => name.toLowerCase() === wanted),
  );
  const fitting =
    exact.length > 0 ? exact : options.filter((option) => nameOf(option).toLowerCase().includes(wanted));
  const own = fitting.filter(({ choice }) => choice.endpointId === ownEndpoint);
  return own.length > 0 ? own : fitting;
}
