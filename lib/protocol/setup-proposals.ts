// A set-up that an agent proposes. It is no more than a tool's result until a maintainer accepts it.
import { z } from 'zod';
import { setupChoices } from './setup';

const { command, composeFile, services, start, checks } = setupChoices.shape;

/** What is left out stays as it is. */
export const setupProposal = z.strictObject({
  command,
  composeFile,
  services,
  start,
  checks,
  hosts: z
    .array(
      z
        .string()
        .max(253)
        .regex(/^[a-z\d][\w-]*(\.[\w-]+)*$/i, 'Give one host name, without a scheme, port, path or wildcard'),
    )
    .max(50)
    .optional()
    .describe("Added to the project's allow rules"),
});
export type SetupProposal = z.infer<typeof setupProposal>;

export const proposalDetails = z.object({ kind: z.literal('setup-proposal'), proposal: setupProposal });

const proposalLine = z.object({
  kind: z.string(),
  text: z.string(),
  change: z.enum(['added', 'removed']).optional(),
});
export type ProposalLine = z.infer<typeof proposalLine>;

export const proposalReview = z.object({
  lines: z.array(proposalLine).describe("Beside the project's set-up as it is now"),
  warnings: z.array(z.string()).describe('What of the compose file would not be used'),
  version: z.string().describe('Of `lines`'),
});
export type ProposalReview = z.infer<typeof proposalReview>;

export const proposalAcceptance = z.object({ proposal: setupProposal, version: z.string() });

/** All that it says, as people read it. */
export function linesOfProposal(proposal: SetupProposal): ProposalLine[] {
  const { command: setUp, composeFile: file, services: images = [], start: apps = [], hosts = [] } = proposal;
  const lines = (kind: string, texts: (string | undefined)[]): ProposalLine[] =>
    texts.flatMap((text) => (text === undefined ? [] : { kind, text }));
  return [
    ...lines('Set-up command', [setUp]),
    ...lines('Compose file', [file]),
    ...images.map(({ name, image, env = {}, ports = [] }) => ({
      kind: `Service ${name}`,
      text: [
        image,
        ...ports.map((port) => `port ${port}`),
        ...Object.entries(env).map(([key, value]) => `${key}=${JSON.stringify(value)}`),
      ].join('\n'),
    })),
    ...apps.map(({ name, command: text, port }) => ({
      kind: `Start ${name}${port ? ` on port ${port}` : ''}`,
      text,
    })),
    ...(proposal.checks ?? []).map(({ name, command: text, timeoutSeconds }) => ({
      kind: `Check ${name}${timeoutSeconds ? `, for up to ${timeoutSeconds} seconds` : ''}`,
      text,
    })),
    ...lines('Allow host', hosts),
  ];
}
