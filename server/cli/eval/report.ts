import { addUsage, NO_USAGE, type Usage } from '@/lib/protocol/content';
import { describeCost } from '@/lib/protocol/spending';
import type { Ending, Result } from './attempt';

const ENDINGS: Record<Ending, string> = {
  finished: '',
  gave_up: 'gave up',
  step_limit: 'out of steps',
  time_limit: 'out of time',
};

export interface Totals extends Usage {
  passed: number;
  failed: number;
  faults: number;
  notRun: number;
  steps: number;
  seconds: number;
}

export function totalsOf(results: Result[]): Totals {
  const count = (wanted: Result['status']): number =>
    results.filter(({ status }) => status === wanted).length;
  const sum = (key: 'steps' | 'seconds'): number => results.reduce((total, result) => total + result[key], 0);
  return {
    passed: count('passed'),
    failed: count('failed'),
    faults: count('fault'),
    notRun: count('not_run'),
    steps: sum('steps'),
    seconds: Math.round(sum('seconds') * 10) / 10,
    ...results.reduce(addUsage, NO_USAGE),
  };
}

export function verdictOf({
  status,
  ending = 'finished',
  tests,
}: Pick<Result, 'status' | 'ending' | 'tests'>): string {
  const notes = [ENDINGS[ending], tests?.timedOut && 'the tests timed out'].filter(Boolean);
  return status.replace('_', ' ') + (notes.length > 0 ? ` (${notes.join(', ')})` : '');
}

export function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(width(column))).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

function figuresOf(spent: Usage & { steps: number; seconds: number }): string[] {
  return [
    String(spent.steps),
    (spent.inputTokens + spent.cacheReadTokens + spent.cacheWriteTokens).toLocaleString('en'),
    spent.outputTokens.toLocaleString('en'),
    describeCost(spent) ?? 'unknown',
    `${Math.round(spent.seconds)} s`,
  ];
}

export function reportOf(results: Result[]): string {
  const totals = totalsOf(results);
  const rows = [
    ['Task', 'Result', 'Steps', 'Tokens in', 'Tokens out', 'Cost', 'Time', 'Transcript'],
    ...results.map((result) => [
      result.name,
      verdictOf(result),
      ...figuresOf(result),
      result.transcript ?? '',
    ]),
    ['Total', '', ...figuresOf(totals)],
  ];
  const faults = results.flatMap(({ name, fault }) => (fault ? [`Fault in ${name}: ${fault.message}`] : []));
  const counts = [
    `${totals.passed} passed`,
    `${totals.failed} failed`,
    totals.faults > 0 && `${totals.faults} not judged because of a fault`,
    totals.notRun > 0 && `${totals.notRun} not run`,
  ];
  return [table(rows), '', ...faults, `${counts.filter(Boolean).join(', ')}.`].join('\n');
}
