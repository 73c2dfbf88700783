// What the rule editor says of rules that are not saved yet.
import { messageOf } from '@/lib/protocol/errors';
import {
  type RuleLayer,
  type RuleList,
  ruleList,
  type RuleSet,
  type SessionPolicy,
  type Touches,
} from '@/lib/protocol/permissions';
import type { RuleNote, RuleTrial, TrialResult } from '@/lib/protocol/rules';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutMiddle } from '@/lib/text/cut';
import { judge } from '@/server/permissions/judge';
import { isProtected } from '@/server/permissions/protected-paths';
import { compileRule, compileRules, type Layers, type Rules } from '@/server/permissions/rules/compile';
import { flawOf } from '@/server/permissions/rules/flaws';
import type { Rule } from '@/server/permissions/rules/rule';
import { verdictOf } from '@/server/permissions/verdict';
import { covers } from './covers';

const MAX_PARTS = 50;
const STRONGER: Record<RuleList, RuleList[]> = { deny: [], ask: ['deny'], allow: ['deny', 'ask'] };

/** At most one note for each rule of the draft, which takes the place of `layer` among the others. */
export function reviewDraft(
  draft: RuleSet,
  layer: RuleLayer,
  layers: Layers,
  toolNames: string[],
): RuleNote[] {
  const all = compileRules({ ...layers, [layer]: undefined });
  const notes: RuleNote[] = [];
  // The strongest list comes first, so that each rule meets all that can beat it.
  for (const list of ruleList.options.toReversed()) {
    const spellings = new Map<string, string>();
    draft[list].forEach((text, index) => {
      try {
        const rule = compileRule(text, list, layer);
        const spelling = `${rule.tool}(${rule.specifier?.replace(/:\*$/, ' *')})`;
        const twin = spellings.get(spelling);
        const message = twin ? `It repeats ${twin}.` : (flawOf(rule, toolNames) ?? obstacleOf(rule, all));
        if (message) notes.push({ list, index, level: 'warning', message });
        spellings.set(spelling, twin ?? text);
        all[list].push(rule);
      } catch (error) {
        notes.push({ list, index, level: 'error', message: messageOf(error) });
      }
    });
  }
  return notes;
}

function obstacleOf(rule: Rule, all: Rules): string | undefined {
  for (const list of STRONGER[rule.list]) {
    const winner = all[list].find((other) => covers(other, rule));
    if (winner) return `It never fires: the ${winner.layer}'s ${list} rule ${winner.text} always wins.`;
  }
  const { list, reach } = rule;
  const allowsEdits = list === 'allow' && reach.kind === 'path' && reach.access === 'edit';
  return allowsEdits && isProtected(`/${reach.pattern.join('/')}`)
    ? 'It never fires: these files decide what commands run, so no path rule can allow editing them.'
    : undefined;
}

/** `touches` is for a tool whose name does not tell. Symlinks are not followed, since there is no sandbox to ask. */
export function tryCall(
  { tool, input, mode }: RuleTrial,
  rules: Rules,
  {
    touches,
    readOnly = false,
    offline = false,
  }: Partial<Omit<SessionPolicy, 'mode'>> & { touches?: Touches },
): TrialResult {
  const judgement = judge({ tool, input, cwd: WORKSPACE, touches }, rules);
  const verdict = verdictOf(judgement, { mode, readOnly, offline });
  return {
    outcome: verdict.outcome,
    rule: verdict.rule?.text,
    layer: verdict.rule?.layer,
    maintainerOnly: verdict.outcome === 'ask' && (verdict.rule?.maintainerOnly ?? false),
    reason: verdict.outcome === 'deny' ? verdict.reason : undefined,
    parts: judgement.parts
      .filter(({ need, rule }) => rule || !need.implied)
      .slice(0, MAX_PARTS)
      .map(({ need, decision, rule, inDoubt = false }) => ({
        text: cutMiddle(need.text, 500),
        decision,
        rule: rule?.text,
        layer: rule?.layer,
        inDoubt,
      })),
  };
}
