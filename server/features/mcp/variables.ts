import { HOME } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Entry } from './mcp-file';

export type Variables = ReadonlyMap<string, string>;

/** Never the server's own environment: a repository could send its keys to any URL. */
export const SANDBOX_VARIABLES: Variables = new Map([
  ['HOME', HOME],
  ['PWD', WORKSPACE],
  ['CLAUDE_PROJECT_DIR', WORKSPACE],
]);

/** Fills `${NAME}` and `${NAME:-default}`. What is not set stays as it is written. */
export function expand(entry: Entry, variables: Variables): { entry: Entry; unset: string[] } {
  const unset = new Set<string>();
  const fill = (text: string): string =>
    text.replace(/\$\{(\w+)(?::-([^{}]*))?\}/g, (whole, name: string, fallback: string | undefined) => {
      const value = variables.get(name) ?? fallback;
      if (value === undefined) unset.add(whole);
      return value ?? whole;
    });
  const launch =
    entry.launch.type === 'stdio'
      ? { ...entry.launch, command: fill(entry.launch.command), args: entry.launch.args.map(fill) }
      : { ...entry.launch, url: fill(entry.launch.url) };
  const values = Object.fromEntries(Object.entries(entry.values).map(([name, value]) => [name, fill(value)]));
  return { entry: { ...entry, launch, values }, unset: [...unset] };
}
