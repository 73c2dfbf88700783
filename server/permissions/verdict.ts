// What a session's policy makes of the rules' judgement. Pure, like the evaluator.
import { posix } from 'node:path';
import { SCRATCH } from '@/lib/executor/operation';
import { isReadOnly, type Mode, type SessionPolicy } from '@/lib/protocol/permissions';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { JudgedNeed, Judgement } from './judge';
import type { Need } from './need';
import { isProtected } from './protected-paths';
import { MAX_RULE_CHARS, type Rule } from './rules/rule';

export type Verdict =
  /** Without a `rule` it is the mode that allows. `otherRules` allowed other parts of the call. */
  | { outcome: 'allow'; rule?: Rule; otherRules?: Rule[] }
  /** With a `reason` it is the policy that refuses, and otherwise the rule. */
  | { outcome: 'deny'; rule?: Rule; reason?: string; parts: JudgedNeed[] }
  | { outcome: 'ask'; rule?: Rule; parts: JudgedNeed[] };

export function verdictOf(judgement: Judgement, policy: SessionPolicy): Verdict {
  const { decision, rule, parts } = judgement;
  if (decision === 'deny')
    return { outcome: 'deny', rule, parts: parts.filter((part) => part.decision === 'deny') };

  const reason = outOfScope(parts, policy);
  if (reason) return { outcome: 'deny', reason, parts: [] };
  if (decision === 'allow') return allowed(parts);
  // What is published stays, under a person's name. So only a rule lifts the asking, and no mode does.
  if (policy.mode === 'bypassPermissions' && !parts.some(({ need }) => publishes(need)))
    return bypassing(parts);

  const asking = parts.filter(
    (part) =>
      part.decision === 'ask' || (part.decision === 'none' && !runsUnasked(part.need, parts, policy.mode)),
  );
  if (asking.length === 0) return allowed(parts);
  if (policy.mode !== 'dontAsk') return { outcome: 'ask', rule, parts: asking };
  return {
    outcome: 'deny',
    rule,
    parts: asking,
    reason: 'it needs approval, and the dontAsk mode asks nobody',
  };
}

/** Credits what the call really needed: in `ls && npm publish`, a rule for `ls` allowed nothing of note. */
function allowed(parts: JudgedNeed[]): Verdict {
  const notable = parts.filter(({ need }) => !runsUnasked(need, parts, 'default'));
  const rules = [...new Set((notable.length > 0 ? notable : parts).flatMap(({ rule }) => rule ?? []))];
  return notable.every(({ rule }) => rule)
    ? { outcome: 'allow', rule: rules[0], otherRules: rules.slice(1) }
    : { outcome: 'allow', otherRules: rules };
}

/** Deny holds in every mode, so what would ask for fear of a deny rule does not run where nobody is asked. */
function bypassing(parts: JudgedNeed[]): Verdict {
  const doubtful = parts.filter(({ mayBeDenied }) => mayBeDenied);
  const rule = doubtful[0]?.mayBeDenied;
  if (!rule) return { outcome: 'allow' };
  const doubt = rule.forLostDenies
    ? "a deny rule may be missing from the repository's damaged settings file"
    : `it cannot be told without running it whether the deny rule ${rule.text} fits`;
  return {
    outcome: 'deny',
    rule,
    parts: doubtful,
    reason: `${doubt}, and the bypassPermissions mode asks nobody`,
  };
}

function outOfScope(parts: JudgedNeed[], policy: SessionPolicy): string | undefined {
  if (isReadOnly(policy) && parts.some(({ need }) => writesOutsideScratch(need))) {
    return policy.mode === 'plan' ? 'files cannot be changed in plan mode' : 'this session is read-only';
  }
  if (isReadOnly(policy) && parts.some(({ need }) => publishes(need))) {
    return policy.mode === 'plan' ? 'nothing is published in plan mode' : 'this session is read-only';
  }
  const leaves = parts.some(({ need }) => leavesSandbox(need));
  return leaves && policy.offline ? 'the network is switched off for this session' : undefined;
}

/** A command may try, since the read-only scope stops it. */
function writesOutsideScratch(need: Need): boolean {
  if (need.kind !== 'edit' || !need.direct) return false;
  return !need.paths.every((path) => path.startsWith(`${SCRATCH}/`));
}

function leavesSandbox(need: Need): boolean {
  if (need.kind !== 'tool') return need.kind === 'host';
  return need.reaches === 'internet' || need.reaches === 'forge-read' || publishes(need);
}

function publishes(need: Need): boolean {
  return need.kind === 'tool' && need.reaches === 'forge-write';
}

function runsUnasked(need: Need, parts: JudgedNeed[], mode: Mode): boolean {
  if (need.implied || need.kind === 'read') return true;
  if (leavesSandbox(need)) return need.kind === 'tool' && need.reaches === 'forge-read';
  if (mode === 'sandbox' || mode === 'plan') return true;
  switch (need.kind) {
    case 'command':
      if (need.effect === 'reads') return true;
      return (
        need.effect === 'edits' &&
        mode === 'acceptEdits' &&
        parts.every((part) => part.need.kind !== 'edit' || isOrdinaryEdit(part.need))
      );
    case 'edit':
      return mode === 'acceptEdits' && isOrdinaryEdit(need);
    case 'tool':
      return need.reaches === 'session';
    case 'host':
    case 'unknown':
      return false;
  }
}

/**
 * Whether git runs as a read-only command where other programs ask. It must then not take a committed folder for a
 * bare repository, whose config can name a program. Other commands may: package managers keep such repositories.
 */
export function trustsGitToRead(needs: () => Need[], mode: Mode): boolean {
  if (mode === 'sandbox' || mode === 'plan' || mode === 'bypassPermissions') return false;
  return needs().some(
    (need) =>
      need.kind === 'command' &&
      need.effect === 'reads' &&
      need.guardAs.some((line) => line.startsWith('git ')),
  );
}

function isOrdinaryEdit(need: Need): boolean {
  if (need.kind !== 'edit' || need.certainty !== 'exact') return false;
  return need.paths.every((path) => `${path}/`.startsWith(`${WORKSPACE}/`) && !isProtected(path));
}

/** The allow rules that would let these parts run unasked; none if allow rules cannot do that for them all. */
export function suggestedRules(parts: JudgedNeed[]): string[] {
  const suggestions = parts.map(({ decision, need }) => (decision === 'none' ? suggestionsFor(need) : []));
  return suggestions.some((rules) => rules.length === 0) ? [] : [...new Set(suggestions.flat())];
}

function suggestionsFor(need: Need): string[] {
  switch (need.kind) {
    case 'command': {
      const specifier = need.suggestion();
      const rule = `Bash(${specifier})`;
      // A rule is read and edited on one line.
      return specifier && !rule.includes('\n') && rule.length <= MAX_RULE_CHARS ? [rule] : [];
    }
    case 'edit':
      if (need.certainty !== 'exact' || need.paths.some(isProtected)) return [];
      return need.paths.map((path) => `Edit(${patternFor(path)})`);
    case 'host':
      return [`WebFetch(domain:${need.host})`];
    case 'tool':
      return [need.text];
    case 'read':
    case 'unknown':
      return [];
  }
}

function patternFor(path: string): string {
  const anchored = path.startsWith(`${WORKSPACE}/`) ? `/${posix.relative(WORKSPACE, path)}` : `/${path}`;
  return anchored.replace(/[*?[\\]/g, '\\$&');
}
