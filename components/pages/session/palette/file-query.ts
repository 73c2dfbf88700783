import { WORKSPACE } from '@/lib/protocol/sandbox';

export type FileQuery = { path: string; line?: number; column?: number };

/** Takes a place as compilers and forges write it: `a.ts:12:5`, `a.ts(12,5)` or `a.ts#L12`. */
export function parseFileQuery(typed: string): FileQuery {
  const text = typed.trim();
  const place = /(?::|#L)(\d*)(?::(\d*)|-L?\d*)?:?$|\((\d+),\s?(\d+)\)$/.exec(text);
  const path = text.slice(0, place?.index);
  return {
    path: path.startsWith(`${WORKSPACE}/`) ? path.slice(WORKSPACE.length + 1) : path.replace(/^\.?\//, ''),
    line: Number(place?.[1] ?? place?.[3]) || undefined,
    column: Number(place?.[2] ?? place?.[4]) || undefined,
  };
}
