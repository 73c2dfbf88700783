import { z } from 'zod';
import { pastedSecret } from './pasted-secret';

/** Masking a shorter value would hide ordinary words and numbers. */
export const MIN_SECRET_CHARS = 8;

export const variableDraft = z
  .object({
    value: z.string().max(32_768),
    secret: z
      .boolean()
      .default(true)
      .describe('Stored encrypted, never shown again, and masked in transcripts'),
  })
  .overwrite(({ value, secret }) => ({ value: secret ? pastedSecret.parse(value) : value, secret }));
export type VariableDraft = z.infer<typeof variableDraft>;

export const variable = z.object({
  name: z.string(),
  secret: z.boolean(),
  value: z.string().optional().describe('Never given for a secret'),
  fault: z.string().optional().describe('Why it is not set'),
});
export type Variable = z.infer<typeof variable>;

export const variableList = z.object({ variables: z.array(variable) });
