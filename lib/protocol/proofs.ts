// A proof is the project's checks, run by the server on one commit.
import { z } from 'zod';
import { author } from './accounts';

/** The name of its commit status on the forge. */
export const PROOF_STATUS = 'berth/proof';
/** The `source` of the message that hands its failures to the agent. */
export const PROOF_SOURCE = 'proof';

const commandResult = z.object({
  name: z.string(),
  command: z.string(),
  status: z.enum(['waiting', 'running', 'passed', 'failed', 'skipped']),
  exitCode: z.number().optional(),
  failure: z.string().optional().describe('Why it failed, where no exit code says so'),
  durationMs: z.number().optional(),
  log: z.string().describe('Its head and tail, with the secret variables masked'),
});
export type CommandResult = z.infer<typeof commandResult>;

const checkResult = commandResult.extend({
  onBase: z.enum(['passed', 'failed', 'unknown']).optional().describe('Of a check that failed'),
});
export type CheckResult = z.infer<typeof checkResult>;

const touchedFile = z.object({
  path: z.string(),
  kind: z.enum(['test', 'configuration']),
  change: z.enum(['added', 'modified', 'deleted']),
});
export type TouchedFile = z.infer<typeof touchedFile>;

const proofResult = z.object({
  checks: z.array(checkResult),
  setup: commandResult.optional().describe('Where the set-up command had to run'),
  prepared: z.boolean().describe('It started from the prepared workspace'),
  baseCommit: z.string().optional().describe('Where the commit left its base branch'),
  touched: z.array(touchedFile).describe('The first 200 test and configuration files that differ from there'),
  totalTouched: z.int(),
  notes: z.array(z.string()).describe('What may bear on the result, such as a refused connection'),
  problem: z.string().optional().describe('Why the checks did not all run'),
  undecided: z
    .boolean()
    .optional()
    .describe('Stopped before any check failed, so an earlier proof still counts'),
});
export type ProofResult = z.infer<typeof proofResult>;

export const proof = z.object({
  id: z.string(),
  commit: z.string(),
  status: z.enum(['running', 'passed', 'failed']),
  stage: z.enum(['queued', 'preparing', 'checks', 'base']).optional().describe('While it is `running`'),
  cause: z.enum(['push', 'request']),
  person: author.describe('Who pushed or asked'),
  uncommitted: z.int().describe('How many files had changes that the commit lacks, at a request'),
  createdAt: z.string(),
  endedAt: z.string().optional(),
  ...proofResult.shape,
});
export type Proof = z.infer<typeof proof>;

export const proofList = z.object({
  proofs: z.array(proof).describe('Oldest first'),
  hasChecks: z.boolean(),
  required: z.boolean().describe('A pull request leaves draft only with a passing proof of its head'),
  unreported: z.string().optional().describe('Why the forge does not show the latest result yet'),
});
export type ProofList = z.infer<typeof proofList>;

export const shortCommit = (commit: string): string => commit.slice(0, 8);

/** One line, for a list or a commit status. */
export function summaryOf({ status, checks, problem }: Pick<Proof, 'status' | 'checks' | 'problem'>): string {
  const count = `${checks.length} ${checks.length === 1 ? 'check' : 'checks'}`;
  if (status !== 'failed') return status === 'passed' ? `${count} passed` : `Running ${count}`;
  const failed = checks
    .filter((check) => check.status === 'failed')
    .map(({ name, onBase }) => (onBase === 'failed' ? `${name} (also on the base)` : name));
  return problem?.split('\n', 1).join('') ?? `Failed: ${failed.join(', ')}`;
}

export const ON_BASE = {
  passed: 'It passes on the base.',
  failed: 'It also fails on the base.',
  unknown: 'It could not be tried on the base.',
};

/** How a command that failed came to its end. */
export function failureOf({ failure, exitCode }: CommandResult): string {
  return failure ?? `It exited with code ${exitCode}.`;
}
