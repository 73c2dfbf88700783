// The evaluator: a pure function from a call and rules to what the rules say. Deny beats ask beats allow.
import { posix } from 'node:path';
import type { JudgedCall, RuleList } from '@/lib/protocol/permissions';
import { asItLooks } from '@/lib/text/lookalikes';
import { fitsPath, type PathPattern } from '@/lib/text/wildcards';
import { asInWorkspace, WORKTREES } from '@/lib/text/worktrees';
import { familyOf, isFileNeed, needsOf } from './call-needs';
import { inputField, touchesOf } from './call-touches';
import type { FileNeed, Need } from './need';
import { isProtected } from './protected-paths';
import type { Rules } from './rules/compile';
import { couldFitPath, couldShareName, leadsInto } from './rules/path-pattern';
import type { Rule } from './rules/rule';
import { withoutFolder } from './shell/in-folder';

/** `none` leaves it to the mode. */
export type Finding = { decision: RuleList; rule: Rule } | { decision: 'none'; rule?: undefined };

export type JudgedNeed = Finding & {
  need: Need;
  /** The rule asks only because it cannot be told whether it fits. */
  inDoubt?: boolean;
  /** Why a deny rule may turn out to fit. A mode that asks nobody refuses the call then. */
  mayBeDenied?: Rule;
};

export type Judgement = Finding & { parts: JudgedNeed[] };

/** Whether a rule is about the call's tool. */
type Concerns = (rule: Rule) => boolean;

export function judge(call: JudgedCall, rules: Rules, needs: Need[] = needsOf(call)): Judgement {
  const family = familyOf(touchesOf(call));
  // Read and Edit rules meet a call through its file.
  const alias = family === 'Bash' || family === 'WebFetch' ? family : call.tool;
  const concerns: Concerns = ({ namesTool }) =>
    namesTool(call.tool) || (alias !== call.tool && namesTool(alias));
  const whole = judgeWhole(call, concerns, rules);
  const parts = [
    ...(whole ? [whole] : []),
    ...needs.map((need) => judgeNeed(outOfWorktree(need), concerns, rules)),
  ];
  const strictest =
    parts.find(({ decision }) => decision === 'deny') ??
    parts.find(({ rule }) => rule?.maintainerOnly) ??
    parts.find(({ decision }) => decision === 'ask') ??
    parts.find(({ decision, need }) => decision === 'none' && !need.implied) ??
    parts.find(({ decision, need }) => decision === 'allow' && !need.implied);
  return strictest?.rule
    ? { decision: strictest.decision, rule: strictest.rule, parts }
    : { decision: 'none', parts };
}

/** Rules are written for the workspace, and hold in its worktrees in the same way. */
function outOfWorktree(need: Need): Need {
  const isInOne = isFileNeed(need) && need.paths.some((path) => path.startsWith(WORKTREES));
  return isInOne ? { ...need, paths: need.paths.map(asInWorkspace) } : need;
}

/** Rules about the call as a whole: its tool, one of its inputs, or a command line with its operators. */
function judgeWhole(call: JudgedCall, concerns: Concerns, rules: Rules): JudgedNeed | undefined {
  const touches = touchesOf(call);
  const line = 'command' in touches ? touches.command.trim() : undefined;
  const lines = line === undefined ? [] : [line, withoutFolder(line).trim()];
  const fits = (rule: Rule): boolean => {
    if (!concerns(rule)) return false;
    const { reach, parameter, text } = rule;
    if (reach.kind === 'all') return true;
    const value = parameter && inputField(call, parameter.name);
    if (value !== undefined && parameter?.fits(value)) return true;
    return reach.kind === 'text' && /[|;&<>]/.test(text) && lines.some(reach.pattern.fits);
  };
  const rule = rules.deny.find(fits) ?? rules.ask.find(fits);
  if (!rule) return undefined;
  const mayBeDenied = rules.ask.find(({ forLostDenies }) => forLostDenies);
  return { need: { kind: 'tool', text: line ?? call.tool }, decision: rule.list, rule, mayBeDenied };
}

function judgeNeed(need: Need, concerns: Concerns, rules: Rules): JudgedNeed {
  // Tools find a file by any name that looks like its own, so deny and ask rules go by looks too.
  const guarded = isFileNeed(need) ? { ...need, paths: need.paths.map(asItLooks) } : need;
  const restricts = (rule: Rule): boolean => restrains(rule, guarded, concerns);
  const mightRestrict = (rule: Rule): boolean => mightRestrain(rule, guarded);
  const certain = rules.deny.find(restricts) ?? rules.ask.find(restricts);
  const mayBeDenied = rules.deny.find(mightRestrict);
  const doubtful = rules.ask.find(mightRestrict) ?? mayBeDenied;
  // A wider ask rule must not let anyone answer what may turn out to need a maintainer.
  const outranked = doubtful?.maintainerOnly && certain?.list === 'ask' && !certain.maintainerOnly;
  if (certain && !outranked) return { need, decision: certain.list, rule: certain, mayBeDenied };
  if (doubtful) return { need, decision: 'ask', rule: doubtful, inDoubt: true, mayBeDenied };
  const allowing = need.implied ? undefined : allowingRule(need, concerns, rules.allow);
  return allowing ? { need, decision: 'allow', rule: allowing } : { need, decision: 'none' };
}

function restrains(rule: Rule, need: Need, concerns: Concerns): boolean {
  const { reach } = rule;
  if (isFileNeed(need)) {
    if (!governsFile(rule, need)) return false;
    const fits = need.ifFolder ? fitsAsFolder : need.whole ? fitsWhole : fitsPath;
    return reach.kind !== 'path' || need.paths.some((path) => fits(reach.pattern, path));
  }
  if (need.kind === 'host') return reach.kind === 'host' && reach.fits(need.host);
  if (reach.kind !== 'text' || !concerns(rule)) return false;
  if (need.kind === 'command') return need.guardAs.some(reach.pattern.fits);
  return reach.pattern.fits(need.kind === 'tool' ? (need.argument ?? '') : need.text);
}

/** A rule that fits `b/a` but not `a` takes `b` for a folder itself. */
function fitsAsFolder(pattern: PathPattern, path: string): boolean {
  return fitsPath(pattern, path) && !fitsPath(pattern, posix.join(path, '../..', posix.basename(path)));
}

function fitsWhole(pattern: PathPattern, path: string): boolean {
  return fitsPath(pattern, path) || leadsInto(pattern, path);
}

/** For what is known only at run time: could the rule turn out to fit? */
function mightRestrain(rule: Rule, need: Need): boolean {
  const { reach } = rule;
  if (need.kind === 'unknown') return rule.tool === 'Bash';
  if (need.kind === 'command') {
    if (rule.tool !== 'Bash' || reach.kind !== 'text') return false;
    const { head } = reach.pattern;
    return need.openEnded.some((start) => head.startsWith(start) || `${head} ` === start);
  }
  if (!isFileNeed(need) || reach.kind !== 'path' || !governsFile(rule, need)) return false;
  if (need.whole && need.paths.some((path) => leadsInto(reach.pattern, path, couldShareName))) return true;
  if (need.certainty === 'exact')
    return need.ifFolder === true && need.paths.some((path) => fitsPath(reach.pattern, path));
  return need.certainty === 'unknown' || need.paths.some((glob) => couldFitPath(reach.pattern, glob));
}

/** Read rules govern all reading and Edit rules all writing. What may not be read may not be written either. */
function governsFile({ reach, tool, list }: Rule, { kind }: FileNeed): boolean {
  const bare = tool === 'Read' ? 'read' : tool === 'Edit' ? 'edit' : undefined;
  const access = reach.kind === 'path' ? reach.access : reach.kind === 'all' ? bare : undefined;
  return access === kind || (access === 'read' && list === 'deny');
}

function allowingRule(need: Need, concerns: Concerns, rules: Rule[]): Rule | undefined {
  if (need.kind === 'unknown') return undefined;
  if (isFileNeed(need)) return allowingFile(need, concerns, rules);
  return rules.find((rule) => {
    if (!concerns(rule)) return false;
    const { reach } = rule;
    if (reach.kind === 'all') return true;
    if (need.kind === 'host') return reach.kind === 'host' && reach.fits(need.host);
    if (reach.kind !== 'text') return false;
    if (need.kind === 'tool') return need.argument !== undefined && reach.pattern.fits(need.argument);
    return (reach.pattern.exact || !need.exactOnly) && need.allowAs.some(reach.pattern.fits);
  });
}

/** Every place that the path may mean must be allowed, though not all by one rule. */
function allowingFile(need: FileNeed, concerns: Concerns, rules: Rule[]): Rule | undefined {
  if (need.certainty !== 'exact' || (need.kind === 'edit' && need.paths.some(isProtected))) return undefined;
  const allowing = need.paths.map((path) =>
    rules.find((rule) => {
      const { reach } = rule;
      if (reach.kind === 'all') return governsFile(rule, need) || (need.direct && concerns(rule));
      return reach.kind === 'path' && governsFile(rule, need) && fitsPath(reach.pattern, path);
    }),
  );
  return allowing.every(Boolean) ? allowing[0] : undefined;
}

/** The paths that deny rules keep out of search results. */
export function readDenied({ deny }: Rules): PathPattern[] {
  return readPatterns(deny);
}

/** The paths that need an approval of their own, which a search of a folder around them does not have. */
export function readAsked({ ask }: Rules, judged: string[]): PathPattern[] {
  const paths = judged.map((path) => asInWorkspace(asItLooks(path)));
  return readPatterns(ask).filter((pattern) => !paths.some((path) => fitsPath(pattern, path)));
}

function readPatterns(rules: Rule[]): PathPattern[] {
  return rules.flatMap(({ reach }) =>
    reach.kind === 'path' && reach.access === 'read' ? [reach.pattern] : [],
  );
}
