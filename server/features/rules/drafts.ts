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
import { fitsName, fitsSequence, hasWildcard } from '@/lib/text/wildcards';
import { judge } from '@/server/permissions/judge';
import { isProtected } from '@/server/permissions/protected-paths';
import { compileRule, compileRules, type Layers, type Rules } from '@/server/permissions/rules/compile';
import { flawOf } from '@/server/permissions/rules/flaws';
import { EDIT_TOOLS, READ_TOOLS, type Rule } from '@/server/permissions/rules/rule';
import { examplesOf } from '@/server/permissions/rules/text-pattern';
import { verdictOf } from '@/server/permissions/verdict';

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

/** Stands for whatever a wildcard may match, since only another wildcard matches it. */
const ANYTHING = '\0';

/** Whether `wide` fits every call that `narrow` fits. It errs towards no. */
function covers(wide: Rule, narrow: Rule): boolean {
  const { reach } = wide;
  if (reach.kind === 'all') return coversTool(wide, narrow);
  const { specifier = '' } = narrow;
  if (reach.kind === 'path' && narrow.reach.kind === 'path') {
    const governs = reach.access === narrow.reach.access || (reach.access === 'read' && wide.list === 'deny');
    return governs && fitsSequence(reach.pattern, narrow.reach.pattern, '**', coversName);
  }
  if (reach.kind === 'host' && narrow.reach.kind === 'host') {
    const host = specifier.replace(/^domain:\s*/, '');
    const hosts = [host, host.replace(/^\*(?=\.|$)/, '*.*')];
    return hosts.every((example) => reach.fits(example.replaceAll('*', 'any-0-label')));
  }
  if (reach.kind !== 'text' || narrow.reach.kind !== 'text' || wide.tool !== narrow.tool) return false;
  return examplesOf(specifier, ANYTHING).every(reach.pattern.fits);
}

function coversTool(wide: Rule, { tool }: Rule): boolean {
  if (wide.tool === tool) return true;
  if (wide.tool === 'Read' && READ_TOOLS.includes(tool)) return true;
  const governsEdits = wide.tool === 'Edit' || (wide.tool === 'Read' && wide.list === 'deny');
  if (governsEdits && EDIT_TOOLS.includes(tool)) return true;
  const wholeServer = /^mcp__(?!.*__)/.test(tool);
  return wide.namesTool((wholeServer ? `${tool}__*` : tool).replaceAll('*', ANYTHING));
}

function coversName(wide: string, narrow: string): boolean {
  if (narrow === '**') return false;
  if (wide === narrow || !hasWildcard(narrow)) return fitsName(wide, narrow);
  return !/[?[]/.test(wide + narrow) && fitsName(wide, narrow.replaceAll('*', ANYTHING));
}
