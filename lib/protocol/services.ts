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

export const servicePhase = z
  .enum(['stopped', 'starting', 'blocked', 'running', 'healthy', 'unhealthy', 'completed', 'failed'])
  .describe(
    '`blocked`: a service that it depends on is in trouble. `running`: it has no health check. `completed`: it exited with code 0.',
  );
export type ServicePhase = z.infer<typeof servicePhase>;

export const service = z.object({
  name: z.string(),
  image: z.string(),
  ports: z.array(z.object({ target: z.int(), published: z.int() })),
  phase: servicePhase,
  detail: z.string().optional().describe('What it waits for, or the cause of its trouble'),
});
export type Service = z.infer<typeof service>;

export const serviceList = z.object({
  services: z.array(service),
  unavailable: z.string().optional().describe('Why none run in this session'),
  restartsSandbox: z.boolean().describe('Whether a restart or a reset ends all that runs in the sandbox'),
});
export type ServiceList = z.infer<typeof serviceList>;

export const serviceLog = z.object({ log: z.string().describe('Its end') });

export function inTrouble({ phase }: Pick<Service, 'phase'>): boolean {
  return phase === 'blocked' || phase === 'unhealthy' || phase === 'failed';
}

/** Whether its container runs, or is about to. */
export function isUp({ phase }: Pick<Service, 'phase'>): boolean {
  return phase === 'starting' || phase === 'running' || phase === 'healthy' || phase === 'unhealthy';
}

/** A detail without the end of the log that may follow it. */
export function withoutOutput(detail: string): string {
  return detail.replace(/ Its last output:\n[^]*/, '');
}
