// What the GitHub and GitLab clients share. Every request passes the address guard, whoever added the project.
import { z } from 'zod';
import { FORGES, type PullRequest } from '@/lib/protocol/forge';
import type { NewPullRequest } from '@/lib/protocol/publishing';
import { headOf } from '@/lib/text/cut';
import { Refusal } from '@/server/platform/refusal';
import type { Forge } from './types';

export interface Branches {
  head: string;
  base: string;
}

export interface ForgeClient {
  findOpen(branches: Branches): Promise<PullRequest | undefined>;
  open(branches: Branches, request: NewPullRequest): Promise<PullRequest>;
}

const complaint = z.object({
  message: z.union([z.string(), z.array(z.string()), z.record(z.string(), z.array(z.string()))]).optional(),
  error_description: z.string().optional(),
  errors: z
    .array(
      z.union([
        // As GitHub gives them for a review.
        z.string().transform((message) => ({ message, field: undefined, code: undefined })),
        z.object({ message: z.string(), field: z.string(), code: z.string() }).partial(),
      ]),
    )
    .optional(),
});

function reasonsIn(body: unknown): string[] {
  const { message = [], error_description = [], errors = [] } = complaint.safeParse(body).data ?? {};
  const said =
    typeof message === 'string' || Array.isArray(message)
      ? message
      : Object.entries(message).map(([field, faults]) => `${field} ${faults.join(', ')}`);
  return [
    said,
    error_description,
    errors.map((error) => error.message ?? `${error.field} is ${error.code}`),
  ].flat();
}

function adviceFor(status: number, reasons: string, { repository }: Forge): string {
  if (status === 429 || /rate limit/i.test(reasons)) return 'Its rate limit is used up. Try again later.';
  if (status === 401)
    return "The token is wrong or has expired. A maintainer can change it in the project's settings.";
  if (status === 403) return `The token may not do this in ${repository}.`;
  if (status === 404) return `It has no ${repository} that the token may see, or the API address is wrong.`;
  return '';
}

export function forgeFailure(forge: Forge, status: number, body: unknown): Refusal {
  const said = reasonsIn(body).join('; ');
  const reasons = headOf(forge.token ? said.replaceAll(forge.token, '[token]') : said, 500);
  const lines = [
    `${FORGES[forge.kind].name} answered ${status}${reasons ? `: ${reasons}` : '.'}`,
    adviceFor(status, reasons, forge),
  ];
  return new Refusal(status >= 500 ? 502 : 409, 'forge_refused', lines.join('\n').trim());
}

export function understood<Answer>(forge: Forge, schema: z.ZodType<Answer>, body: unknown): Answer {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  throw new Refusal(
    502,
    'forge_refused',
    `${forge.apiUrl} did not answer as ${FORGES[forge.kind].name}'s API does.`,
  );
}
