// Google's Gemini API.
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { z } from 'zod';
import { providerSettings, stream } from './ai-sdk';
import { type Dialect, promptOf } from './ai-sdk-prompt';
import type { Connection, Send } from './format';

/** What Google's docs give for a call that another model made. */
const UNSIGNED = { google: { thoughtSignature: 'skip_thought_signature_validator' } };

const AS_IT_CAME: Dialect = { imagesInResults: true, reply: (message) => message };

/** The package does this only for the names that it knows. */
const PADDED: Dialect = {
  imagesInResults: true,
  reply({ content }) {
    const first = content.find(({ type }) => type === 'tool-call');
    return {
      role: 'assistant',
      content: content.map((part) =>
        part === first ? { ...part, providerOptions: part.providerOptions ?? UNSIGNED } : part,
      ),
    };
  },
};

const named = z.object({ modelVersion: z.string() });

export function connectGemini(connection: Connection): Send {
  const model = createGoogleGenerativeAI(providerSettings(connection))(connection.model);
  return (attempt) => {
    const { request, profile, draft } = attempt;
    return stream(model, attempt, {
      prompt: promptOf(request, profile, profile.thinkingBack === 'required' ? PADDED : AS_IT_CAME),
      providerOptions: {
        google: profile.thinking === 'none' ? {} : { thinkingConfig: { includeThoughts: true } },
      },
      // Only a chunk itself names the model behind an alias such as `gemini-flash-latest`.
      includeRawChunks: true,
      review(part) {
        const modelId =
          part.type === 'raw' && !draft.begun && named.safeParse(part.rawValue).data?.modelVersion;
        return modelId ? [{ type: 'response-metadata', modelId }] : [part];
      },
    });
  };
}
