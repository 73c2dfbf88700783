import { z } from 'zod';
import { author } from './accounts';

export const mode = z.enum(['sandbox', 'default', 'acceptEdits', 'plan', 'dontAsk', 'bypassPermissions']);
export type Mode = z.infer<typeof mode>;

/** When a person is asked, and what the sandbox lets happen whatever they answer. */
export const sessionPolicy = z.object({
  mode,
  readOnly: z.boolean().describe('The agent works in the read-only scope, as it always does in `plan`'),
  offline: z.boolean().describe('No host can be reached, or asked for'),
});
export type SessionPolicy = z.infer<typeof sessionPolicy>;

export function isReadOnly(current: SessionPolicy): boolean {
  return current.readOnly || current.mode === 'plan';
}

export const ruleList = z.enum(['allow', 'ask', 'deny']);
export type RuleList = z.infer<typeof ruleList>;

export const ruleLayer = z.enum(['organisation', 'project', 'repository', 'session']);
export type RuleLayer = z.infer<typeof ruleLayer>;

export const MAX_RULES_PER_LIST = 2000;
const rules = z.array(z.string()).max(MAX_RULES_PER_LIST);

export const ruleSet = z.object({
  allow: rules.default([]),
  ask: rules.default([]),
  deny: rules.default([]),
  maintainerOnly: rules.optional().describe('Those of `ask` that only a maintainer may answer'),
});
export type RuleSet = z.infer<typeof ruleSet>;

export const NO_RULES: RuleSet = { allow: [], ask: [], deny: [] };

/** What a call touches, with paths as the model wrote them. Which rules govern it, and when it asks, follows from this. */
export const touches = z.union([
  z.object({ reads: z.string().nullable().describe('Null for the working directory as a whole') }),
  z.object({ writes: z.string() }),
  z.object({ command: z.string() }),
  z.object({ url: z.string() }),
  z.object({ remote: z.string().describe('The host of the server that gets the call') }),
  z.object({
    reaches: z
      .enum(['session', 'sandbox', 'internet', 'forge-read', 'forge-write'])
      .describe(
        "Only the session's own state; anything in the sandbox; hosts that the call does not name; or, " +
          "through the server, the project's repository on its forge",
      ),
    argument: z.string().optional().describe('What a rule such as `Skill(name)` is matched against'),
  }),
]);
export type Touches = z.infer<typeof touches>;

/** A call as rules see it. A connection through the proxy is judged as a `WebFetch` of its host. */
export const judgedCall = z.object({
  tool: z.string(),
  input: z.unknown(),
  cwd: z.string(),
  touches: touches.optional().describe('Left out where the name and the input tell it'),
  remote: z.string().optional().describe('The host of the MCP server that gets the call'),
  links: z
    .record(z.string(), z.string())
    .optional()
    .describe('Where paths lead that a symlink takes elsewhere'),
});
export type JudgedCall = z.infer<typeof judgedCall>;

/** Why a call was let through or refused. */
export const decision = z.object({
  outcome: z.enum(['allow', 'deny']),
  mode,
  by: z.enum(['rule', 'mode', 'person', 'hook']),
  rule: z.string().optional().describe('The rule that decided, or that asked the person'),
  layer: ruleLayer.optional(),
  hook: z.string().optional().describe('The hook that decided, or that asked'),
  otherRules: z
    .array(z.object({ rule: z.string(), layer: ruleLayer }))
    .optional()
    .describe('Those that allowed other parts of the call'),
  person: author.optional(),
  reason: z.string().optional().describe("The person's or the hook's, or why the mode refused"),
});
export type Decision = z.infer<typeof decision>;
