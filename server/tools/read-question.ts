import { z } from 'zod';
import { textOf } from '@/lib/protocol/content';
import { asMaterial } from '@/lib/text/material';
import { type Consultant, consult, roomOf } from './consultant';
import { lenientObject } from './lenient';
import { type Excerpt, excerptOf, read, readFields, withRange } from './read';
import { defineTool, type Tool, type ToolContext } from './tool';
import { noted, withNotes } from './wording';

const input = lenientObject(
  {
    ...readFields,
    question: z
      .string()
      .optional()
      .describe('For a large file: a small model reads it, and you get only its answer'),
  },
  withRange,
);
type Input = z.infer<typeof input>;

/** Read, with its optional `question`. */
export function readWithQuestion(consultant: Consultant): Tool<Input> {
  return defineTool<Input>({
    ...read,
    input,
    async run({ question, ...wanted }, context) {
      if (!question?.trim()) return read.run(wanted, context);
      const { result, next } = await fittingExcerpt(wanted, roomOf(consultant), context);
      const { details } = result;
      // An image, a binary file or an empty one.
      if (details?.kind !== 'read' || details.lineCount === 0) return result;

      const { path, signal } = context;
      const asked = { source: `the file ${path}`, document: textOf(result.content), question };
      const outcome = await consult(consultant, asked, signal);
      if ('failure' in outcome) return noted(await read.run(wanted, context), outcome.failure);
      // It sets no `seen`: an agent may edit only what it has seen for itself.
      return {
        content: withNotes(
          asMaterial(outcome.answer),
          `Answered by ${outcome.model}. This does not count as reading the file for an edit.`,
          next !== undefined && `It read only a part. To ask about the rest, use offset ${next}.`,
        ),
        details: { ...details, answeredBy: outcome.model },
      };
    },
  });
}

async function fittingExcerpt(wanted: Input, maxBytes: number, context: ToolContext): Promise<Excerpt> {
  const upTo = (maxChars: number): Promise<Excerpt> =>
    excerptOf(wanted, { count: maxChars, maxChars, maxLineChars: maxChars }, context);
  const excerpt = await upTo(maxBytes);
  const text = textOf(excerpt.result.content);
  const bytes = Buffer.byteLength(text);
  return bytes <= maxBytes ? excerpt : upTo(Math.floor((Math.min(text.length, maxBytes) * maxBytes) / bytes));
}
