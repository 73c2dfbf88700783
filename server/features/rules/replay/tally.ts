import type { ReplayChange, ReplayedCall, ReplayOutcome } from '@/lib/protocol/replay';

const MAX_LISTED = 1000;

type Group = Omit<ReplayChange, 'rules'> & { rules: Map<string, number> };

const byCount = (a: { count: number }, b: { count: number }): number => b.count - a.count;

function newest(calls: ReplayedCall[]): ReplayedCall[] {
  return calls.sort((a, b) => (a.at === b.at ? b.seq - a.seq : a.at < b.at ? 1 : -1)).slice(0, MAX_LISTED);
}

/** Counts changed decisions by kind, in bounded memory. */
export class Tally {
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
