// A verdict in the three forms that others read: a card, a stored decision, and a refusal for the model.
import type { AskingPart } from '@/lib/protocol/approvals';
import type { Decision, Mode } from '@/lib/protocol/permissions';
import { cutMiddle } from '@/lib/text/cut';
import type { Answered } from '@/server/log/waits';
import type { JudgedNeed } from './judge';
import type { Opinion } from './opinion';
import { suggestedRules, type Verdict } from './verdict';

const MAX_PARTS = 50;
const MAX_PART_CHARS = 2000;

export interface Card {
  parts: AskingPart[];
  suggestedRules: string[];
  maintainerOnly: boolean;
}

export function cardOf(parts: JudgedNeed[], asker?: Opinion & { text: string }): Card {
  const shown = parts.map(({ need, rule, inDoubt }) => ({
    text: cutMiddle(need.text, MAX_PART_CHARS),
    rule: rule?.text,
    layer: rule?.layer,
    inDoubt,
  }));
  const distinct = new Map(shown.map((part) => [`${part.text}\0${part.rule}`, part]));
  const byHook = asker
    ? [{ text: cutMiddle(asker.text, MAX_PART_CHARS), hook: asker.hook, reason: asker.reason }]
    : [];
  return {
    parts: [...byHook, ...distinct.values()].slice(0, MAX_PARTS),
    suggestedRules: asker ? [] : suggestedRules(parts),
    maintainerOnly: parts.some(({ rule }) => rule?.maintainerOnly),
  };
}

export function decisionOf(verdict: Exclude<Verdict, { outcome: 'ask' }>, mode: Mode): Decision {
  const { outcome, rule } = verdict;
  const reason = verdict.outcome === 'deny' ? verdict.reason : undefined;
  const others = verdict.outcome === 'allow' ? verdict.otherRules : undefined;
  return {
    outcome,
    mode,
    by: rule && !reason ? 'rule' : 'mode',
    rule: rule?.text,
    layer: rule?.layer,
    otherRules: others?.length ? others.map(({ text, layer }) => ({ rule: text, layer })) : undefined,
    reason,
  };
}

export function personsDecision({ answer, person }: Answered, verdict: Verdict, mode: Mode): Decision {
  const asked = verdict.outcome === 'ask' ? verdict.rule : undefined;
  const reason = answer.reason?.trim() || undefined;
  return {
    outcome: answer.decision,
    mode,
    by: 'person',
    rule: asked?.text,
    layer: asked?.layer,
    person,
    reason,
  };
}

/** Names the hook that had a part in a decision. One that only asked is not the decider. */
export function withHook(decision: Decision, { outcome, hook, reason }: Opinion): Decision {
  if (outcome === 'ask') return { ...decision, hook };
  return decision.by === 'person' ? decision : { ...decision, by: 'hook', hook, reason };
}

export function refusalOf(
  { by, rule = '', layer, hook = '', person, reason }: Decision,
  verdict: Verdict,
): string {
  if (by === 'hook')
    return `Nothing ran: the repository's hook \`${hook}\` blocked this call. The team set it up on purpose, so do not work around it.\n\n${reason ?? ''}`.trim();
  if (by === 'person') {
    const name = person?.name ?? 'The user';
    return reason
      ? `${name} denied this call, so it did not run. They said:\n\n${reason}`
      : `${name} denied this call, so it did not run. Do not try to get the same effect another way. Go on with what you can do without it, or ask what they would prefer.`;
  }
  const parts = verdict.outcome === 'allow' ? [] : cardOf(verdict.parts).parts;
  const what =
    parts.length > 0
      ? parts
          .slice(0, 3)
          .map(({ text }) => `\`${text}\``)
          .join(', ')
      : 'this call';
  return by === 'rule'
    ? `Nothing ran: the ${layer ?? ''} rule ${rule} forbids ${what}. The team set that limit on purpose, so do not work around it. Go on without it, or tell the user what it keeps you from doing.`
    : `Nothing ran: Berth refused ${what}, because ${reason ?? ''}. Do not work around that.`;
}
