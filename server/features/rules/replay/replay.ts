// Judges past calls twice: by today's rules, and with one layer replaced. Pure, like the evaluator.
import type { JudgedCall, RuleSet, SessionPolicy } from '@/lib/protocol/permissions';
import type { ReplayChange, ReplayedCall, ReplayOutcome, ReplayResult } from '@/lib/protocol/replay';
import { cutLine } from '@/lib/text/cut';
import { type Decided, subjectOf } from '@/server/log/audit-entries';
import { isFileNeed, needsOf } from '@/server/permissions/call-needs';
import { callTo } from '@/server/permissions/host-decisions';
import { judge } from '@/server/permissions/judge';
import type { Need } from '@/server/permissions/need';
import { compileRules, type Layers, type Rules } from '@/server/permissions/rules/compile';
import type { Rule } from '@/server/permissions/rules/rule';
import { type Verdict, verdictOf } from '@/server/permissions/verdict';
import type { PastEvent } from './past-decisions';

const MAX_LISTED = 1000;

type Group = Omit<ReplayChange, 'rules'> & { rules: Map<string, number> };

const byCount = (a: { count: number }, b: { count: number }): number => b.count - a.count;

function newest(calls: ReplayedCall[]): ReplayedCall[] {
  return calls.sort((a, b) => (a.at === b.at ? b.seq - a.seq : a.at < b.at ? 1 : -1)).slice(0, MAX_LISTED);
}

/** Counts changed decisions by kind, in bounded memory. */
class Tally {
  readonly #groups = new Map<string, Group>();

  /** Without `call`, it is one that the caller may not see. */
  add(from: ReplayOutcome, to: ReplayOutcome, call?: ReplayedCall): void {
    const key = `${from} ${to}`;
    const group: Group = this.#groups.get(key) ?? {
      from,
      to,
      count: 0,
      hidden: 0,
      rules: new Map(),
      calls: [],
    };
    this.#groups.set(key, group);
    group.count += 1;
    if (!call) {
      group.hidden += 1;
      return;
    }
    if (call.rule) group.rules.set(call.rule, (group.rules.get(call.rule) ?? 0) + 1);
    if (group.calls.push(call) === 2 * MAX_LISTED) group.calls = newest(group.calls);
  }

  /** The most frequent first. */
  changes(): ReplayChange[] {
    return [...this.#groups.values()].sort(byCount).map((group) => ({
      ...group,
      rules: [...group.rules].map(([rule, count]) => ({ rule, count })).sort(byCount),
      calls: newest(group.calls),
    }));
  }
}

const MAX_SUBJECT_CHARS = 300;

export interface Proposal {
  layer: 'organisation' | 'project';
  rules: RuleSet;
}

interface PastSession extends Pick<SessionPolicy, 'readOnly' | 'offline'> {
  id: string;
  title: string | null;
  isVisible: boolean;
}

/** Sessions that have the same rules today, which are compiled once for them all. */
export interface Cohort {
  layers: Layers;
  sessions: PastSession[];
}

export function replay(
  proposal: Proposal,
  cohorts: Cohort[],
  eventsOf: (sessionId: string) => PastEvent[],
): ReplayResult {
  const tally = new Tally();
  let judged = 0;
  for (const { layers, sessions } of cohorts) {
    const today = compileRules(layers);
    const proposed = compileRules({ ...layers, [proposal.layer]: proposal.rules });
    const changed = differing(today, proposed);
    for (const session of sessions) {
      for (const { event, policy } of decisionsIn(session, eventsOf(session.id))) {
        judged += 1;
        const call = callOf(event);
        const needs = needsOf(call);
        if (!bearsOn(changed, call, needs)) continue;
        const before = verdictOf(judge(call, today, needs), policy);
        const after = verdictOf(judge(call, proposed, needs), policy);
        const [from, to] = [outcomeOf(before), outcomeOf(after)];
        if (from === to) continue;
        const listed = {
          sessionId: session.id,
          sessionTitle: session.title,
          seq: event.seq,
          at: event.at,
          tool: 'name' in event ? event.name : undefined,
          subject: cutLine(subjectOf(event), MAX_SUBJECT_CHARS),
          rule: causeOf(changed, before, after)?.text,
        };
        tally.add(from, to, session.isVisible ? listed : undefined);
      }
    }
  }
  return { judged, changes: tally.changes() };
}

function* decisionsIn(
  session: PastSession,
  events: PastEvent[],
): Generator<{ event: Decided & PastEvent; policy: SessionPolicy }> {
  // A session's row holds its latest switches, which tell nothing about the time before a change.
  const wasChanged = events.some(({ type }) => type === 'stance.changed');
  let switches: Omit<SessionPolicy, 'mode'> | undefined = wasChanged ? undefined : session;
  for (const event of events) {
    if (event.type === 'stance.changed') switches = event;
    if (event.type !== 'tool.started' && event.type !== 'tool.refused' && event.type !== 'network.decided')
      continue;
    const { mode, by, outcome } = event.decision;
    // Apart from dontAsk, a mode refuses only what a switch forbids.
    const confined = by === 'mode' && outcome === 'deny' && mode !== 'dontAsk';
    const { readOnly, offline } = switches ?? { readOnly: confined, offline: confined };
    yield { event, policy: { mode, readOnly, offline } };
  }
}

function callOf(event: Decided): JudgedCall {
  return event.type === 'network.decided' ? callTo(event) : event.judged;
}

function outcomeOf(verdict: Verdict): ReplayOutcome {
  const needsMaintainer = verdict.outcome === 'ask' && verdict.parts.some(({ rule }) => rule?.maintainerOnly);
  return needsMaintainer ? 'askMaintainer' : verdict.outcome;
}

/** The rules that only one side has. */
function differing(today: Rules, proposed: Rules): Rules {
  const keyOf = ({ layer, maintainerOnly, text }: Rule): string => `${layer} ${maintainerOnly} ${text}`;
  const without = (rules: Rule[], others: Rule[]): Rule[] => {
    const known = new Set(others.map(keyOf));
    return rules.filter((rule) => !known.has(keyOf(rule)));
  };
  const inList = (list: keyof Rules): Rule[] => [
    ...without(proposed[list], today[list]),
    ...without(today[list], proposed[list]),
  ];
  return { allow: inList('allow'), ask: inList('ask'), deny: inList('deny') };
}

/** Spares most calls the two judgements by every rule. Paths are tried singly, as rules may share a need's. */
function bearsOn(changed: Rules, call: JudgedCall, needs: Need[]): boolean {
  const single: Need[] = [];
  // `flatMap` takes several times as long, and this runs for every call.
  for (const need of needs) {
    if (!isFileNeed(need) || need.paths.length <= 1) single.push(need);
    else for (const path of need.paths) single.push({ ...need, paths: [path] });
  }
  return judge(call, changed, single).parts.some(({ rule }) => rule);
}

function causeOf(changed: Rules, before: Verdict, after: Verdict): Rule | undefined {
  const deciding = [after, before]
    .flatMap((verdict) => [verdict.rule, ...(verdict.outcome === 'allow' ? (verdict.otherRules ?? []) : [])])
    .filter((rule) => rule !== undefined);
  return deciding.find((rule) => changed[rule.list].includes(rule)) ?? deciding[0];
}
