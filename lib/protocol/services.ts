// The containers that run beside a session's sandbox, such as its database.
import { z } from 'zod';

export const serviceName = z
  .string()
  .max(63)
  .regex(/^[a-z\d][\w.-]*$/i, 'Use letters, digits, dots, dashes and underscores');

/** A service that is given on the Set-up tab. */
export const serviceChoice = z.strictObject({
  name: serviceName,
  image: z.string().trim().max(255),
  env: z.record(z.string(), z.string()).optional(),
  ports: z
    .array(z.union([z.int().min(1).max(65_535), z.string().max(64)]))
    .optional()
    .describe('As in a compose file: `5432`, or `"54320:5432"` to forward another port to it'),
});
export type ServiceChoice = z.infer<typeof serviceChoice>;
