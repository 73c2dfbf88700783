// OpenAI's Responses API, with nothing stored there: reasoning comes encrypted, and goes back with the history.
import { createOpenAI } from '@ai-sdk/openai';
import { providerSettings, stream } from './ai-sdk';
import { type Dialect, promptOf } from './ai-sdk-prompt';
import type { Connection, Send } from './format';

const DIALECT: Dialect = {
  imagesInResults: true,
  // An item with an id is refused without the reasoning that came before it, which an edit of the history may drop.
  reply: ({ content }) => ({
    role: 'assistant',
    content: content.map((part) =>
      part.type === 'reasoning'
        ? part
        : { ...part, providerOptions: { openai: { phase: part.providerOptions?.openai?.phase } } },
    ),
  }),
};

/** Some gateways give an item a new id in every event, which the package cannot follow. Its place stays the same. */
async function* withSteadyIds(body: AsyncIterable<Buffer>): AsyncIterable<Uint8Array> {
  const ids = new Map<string, string>();
  const steady = (line: string): string => {
    const place = /"output_index": ?(\d+)/.exec(line)?.[1];
    if (place === undefined) return line;
    return line.replace(/(?<="(?:item_)?id": ?")[^"]*/, (id) => ids.get(place) ?? (ids.set(place, id), id));
  };
  // As Latin-1, a character that is split between chunks passes unharmed.
  let rest = '';
  for await (const chunk of body) {
    const lines = (rest + chunk.toString('latin1')).split('\n');
    rest = lines.pop() ?? '';
    yield Buffer.from([...lines.map(steady), ''].join('\n'), 'latin1');
  }
  yield Buffer.from(rest, 'latin1');
}

export function connectResponses(connection: Connection): Send {
  const model = createOpenAI(providerSettings(connection, withSteadyIds)).responses(connection.model);
  return (attempt) => {
    const { request, profile } = attempt;
    // The package tells reasoning models by their names, which a deployment's name hides.
    const named = profile.answersAs !== undefined && /^(o\d|gpt-[5-9])/.test(profile.answersAs);
    const reasoning = profile.thinking !== 'none' && {
      reasoningSummary: 'auto',
      ...(named && { forceReasoning: true }),
    };
    return stream(model, attempt, {
      prompt: promptOf(request, profile, DIALECT),
      providerOptions: { openai: { store: false, ...reasoning } },
      strict: false,
    });
  };
}
