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

export function connectResponses(connection: Connection): Send {
  const model = createOpenAI(providerSettings(connection)).responses(connection.model);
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
