// What a Dockerfile takes in: other images, and files of its context.
import { z } from 'zod';

interface Instruction {
  keyword: string;
  flags: string[];
  rest: string;
}

const unquoted = (word: string): string => word.replace(/["'\\]/g, '');
const wordsOf = (text: string): string[] => text.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? [];

function instructionsOf(dockerfile: string): Instruction[] {
  const escape = /^(?:[ \t]*#[ \t]*\w+[ \t]*=.*\n)*?[ \t]*#[ \t]*escape[ \t]*=[ \t]*`/i.test(dockerfile)
    ? '`'
    : '\\';
  const lines = [''];
  for (const line of dockerfile.split('\n').map((one) => one.trimEnd())) {
    if (line === '' || line.trimStart().startsWith('#')) continue;
    const continues = line.endsWith(escape);
    lines.push(`${lines.pop()}${continues ? line.slice(0, -1) : line}`, ...(continues ? [] : ['']));
  }
  return lines.map((line) => {
    const [, keyword = '', flags = '', rest = ''] =
      /^\s*(?:ONBUILD\s+)?(\S*)((?:\s+--\S*)*)(.*)$/is.exec(line) ?? [];
    return { keyword: keyword.toUpperCase(), flags: wordsOf(flags).map(unquoted), rest: rest.trim() };
  });
}

/** Those of `FROM` and `COPY --from`. What cannot be worked out stays as written, and so is no valid name. */
export function baseImages(dockerfile: string, args: Record<string, string>): string[] {
  const given = new Map(Object.entries(args));
  const globals = new Map<string, string>();
  const expanded = (word: string): string =>
    unquoted(word)
      .replace(
        /\$(\w+)|\$\{(\w+)(?::([-+])([^${}]*))?\}/g,
        (_whole, bare?: string, braced?: string, sign?: string, other?: string) => {
          const value = globals.get(bare ?? braced ?? '') ?? '';
          return (sign === '+' ? value && other : value || other) ?? '';
        },
      )
      .slice(0, 300);
  const stages: (string | undefined)[] = [];
  const images = new Set<string>();
  const add = (name: string): void => {
    if (name !== 'scratch' && !stages.includes(name.toLowerCase())) images.add(name);
  };
  for (const { keyword, flags, rest } of instructionsOf(dockerfile)) {
    if (keyword === 'ARG' && stages.length === 0) {
      for (const [name = '', ...value] of wordsOf(rest).map((word) => word.split('=')))
        globals.set(
          name,
          given.get(name) ?? (value.length > 0 ? expanded(value.join('=')) : (globals.get(name) ?? '')),
        );
    } else if (keyword === 'FROM') {
      const [, image, stage] = /^(\S+)(?:\s+as\s+(\S+))?$/i.exec(rest) ?? [];
      if (image) add(expanded(image));
      stages.push(stage?.toLowerCase());
    } else if (keyword === 'COPY') {
      const from = flags.find((flag) => flag.startsWith('--from='))?.slice('--from='.length);
      if (from && !(/^\d+$/.test(from) && Number(from) < stages.length)) add(from);
    }
  }
  return [...images];
}

/** The patterns of `COPY` and `ADD`, from the context's root. One with a variable may mean anything, and is `.`. */
export function copiedPaths(dockerfile: string): string[] {
  const patterns = instructionsOf(dockerfile)
    .filter(
      ({ keyword, flags }) =>
        ['COPY', 'ADD'].includes(keyword) && !flags.some((flag) => flag.startsWith('--from=')),
    )
    .flatMap(({ rest }) => (jsonList(rest) ?? wordsOf(rest).map(unquoted)).slice(0, -1))
    .filter((pattern) => !/^https?:\/\//.test(pattern));
  return [...new Set(patterns.map((pattern) => (pattern.includes('$') ? '.' : pattern)))];
}

function jsonList(text: string): string[] | undefined {
  try {
    return z.array(z.string()).parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
