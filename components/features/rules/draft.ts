import { create } from 'zustand';
import { type RuleList, ruleList, type RuleSet } from '@/lib/protocol/permissions';
import type { SavedRules } from '@/lib/protocol/rules';

export interface Row {
  text: string;
  maintainerOnly?: boolean;
}

export type Rows = Record<RuleList, Row[]>;

export interface Draft {
  /** What was saved when the editing began. */
  base: SavedRules;
  rows: Rows;
}

/** By the path of their rules. They outlive their editor, so that a look at another page loses nothing. */
export const useDrafts = create<Record<string, Draft | undefined>>(() => ({}));

export function setDraft(path: string, draft: Draft | undefined): void {
  useDrafts.setState({ [path]: draft });
}

export function rowsOf({ allow, ask, deny, maintainerOnly = [] }: RuleSet): Rows {
  return {
    allow: allow.map((text) => ({ text })),
    ask: ask.map((text) => ({ text, maintainerOnly: maintainerOnly.includes(text) })),
    deny: deny.map((text) => ({ text })),
  };
}

const textsOf = (rows: Row[]): string[] => rows.map(({ text }) => text.trim()).filter(Boolean);

export function rulesOf({ allow, ask, deny }: Rows): Required<RuleSet> {
  return {
    allow: textsOf(allow),
    ask: textsOf(ask),
    deny: textsOf(deny),
    maintainerOnly: textsOf(ask.filter((row) => row.maintainerOnly)),
  };
}

export function isChanged({ base, rows }: Draft): boolean {
  return JSON.stringify(rulesOf(rows)) !== JSON.stringify(rulesOf(rowsOf(base)));
}

/** Strongest first. */
export const LISTS = ruleList.options.toReversed();
