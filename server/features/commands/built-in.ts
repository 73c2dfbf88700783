import type { Database } from '@/server/db/database';
import { usageByModel } from '@/server/db/model-calls';
import { rewindCommand } from '@/server/features/checkpoints';
import type { SessionPolicies } from '@/server/features/plans';
import type { Models } from '@/server/model/models';
import { prompt } from '@/server/platform/prompts';
import type { Command } from '@/server/session/command';
import { context } from './context-command';
import { clear, compact } from './history-commands';
import { go, plan } from './mode-commands';
import { model } from './model-command';

interface Dependencies {
  database: Database;
  models: Models;
  policies: SessionPolicies;
}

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

export function builtInCommands({ database, models, policies }: Dependencies): Command[] {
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
