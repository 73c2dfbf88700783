import type { ModelChoice } from '@/lib/protocol/models';
import { cutLine } from '@/lib/text/cut';
import type { SessionRow } from '@/server/db/sessions';
import type { Models } from '@/server/model/models';
import { type Command, say } from '@/server/session/command';

type Option = { choice: ModelChoice; model: string; endpoint: string; current: boolean };

const nameOf = ({ model, endpoint }: Option): string => `${model} at ${endpoint}`;

export function model(models: Models): Command {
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
