// Which files import a file. No request for this is common to the language servers, and a deleted file has importers too.
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import type { Language } from '@/lib/protocol/diagnostics';
import { ripgrep } from '@/server/executor/search/ripgrep';
import { SKIPPED } from './disk-state';

/** A module is named by its file's path without the extension, or by its folder's if it is that folder's index. */
interface Imports {
  glob: string;
  /** Read by ripgrep. It also finds the statements that `passesOn` looks for. */
  statement: string;
  /** A file with such a statement may export what it imports. */
  passesOn: RegExp;
  index: string;
  /** The modules that a statement may mean. */
  resolver: (root: string, signal: AbortSignal) => Promise<(statement: string, importer: string) => string[]>;
}

const IMPORTS: Record<Language, Imports> = {
  typescript: {
    glob: '*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}',
    statement: String.raw`\b(from|import|require)\s*\(?\s*['"][^'"\n]+['"]|\bexport\s*(type\s*)?[*{]|\bmodule\.exports\b`,
    passesOn: /^(export|module)/,
    index: 'index',
    resolver: scriptResolver,
  },
  python: {
    glob: '*.{py,pyi}',
    statement: String.raw`\bfrom[ \t]+[\w.]+[ \t]*import\b[ \t]*(\([^)]*\)|(\\\r?\n|[^\n#;])+)|\bimport[ \t]+[\w., \t]+|^__all__`,
    passesOn: /^__all__|import\s*\*/,
    index: '__init__',
    resolver: pythonResolver,
  },
};

/** The files that import `paths`, and then those that get them through a file that exports them again. */
export async function importersOf(
  root: string,
  language: Language,
  paths: string[],
  signal: AbortSignal,
): Promise<string[]> {
  const { passesOn, index, resolver } = IMPORTS[language];
  const resolve = await resolver(root, signal);
  const importers = new Map<string, string[]>();
  const passing = new Set<string>();
  await eachStatement(root, language, signal, (statement, path) => {
    if (passesOn.test(statement) || basename(moduleOf(path)) === index) passing.add(path);
    for (const name of resolve(statement, path)) {
      const known = importers.get(name) ?? [];
      importers.set(name, known);
      known.push(path);
    }
  });

  const found = new Set(paths);
  for (const path of found) {
    if (!paths.includes(path) && !passing.has(path)) continue;
    const name = moduleOf(path);
    const names = basename(name) === index ? [name, dirname(name)] : [name];
    for (const importer of names.flatMap((each) => importers.get(each) ?? []).sort()) found.add(importer);
  }
  return [...found].filter((path) => !paths.includes(path));
}

const moduleOf = (path: string): string => path.replace(/(\.d)?\.([cm]?[jt]s|[jt]sx|pyi?)$|\/$/, '');

const text = z.object({ text: z.string() });
const match = z.object({ data: z.object({ path: text, submatches: z.array(z.object({ match: text })) }) });

function eachStatement(
  root: string,
  language: Language,
  signal: AbortSignal,
  take: (statement: string, path: string) => void,
): Promise<void> {
  const { glob, statement } = IMPORTS[language];
  // As a type and not a glob, which would bring back files that git ignores.
  const files = [`--type-add=source:${glob}`, '--type=source', `--glob=${SKIPPED}`, '--max-filesize=2M'];
  return ripgrep({
    args: ['--json', '--multiline', ...files, `--regexp=${statement}`, root],
    separator: '\n',
    signal,
    onRecord(record) {
      const { path, submatches = [] } = match.safeParse(JSON.parse(record.toString())).data?.data ?? {};
      if (path) for (const found of submatches) take(found.match.text, path.text);
      return true;
    },
  });
}

async function filesNamed(glob: string, root: string, signal: AbortSignal): Promise<string[]> {
  const paths: string[] = [];
  await ripgrep({
    args: ['--files', `--glob=${glob}`, `--glob=${SKIPPED}`, root],
    separator: '\0',
    signal,
    onRecord: (record) => paths.push(record.toString()) > 0,
  });
  return paths;
}

const foldersAbove = (path: string, root: string): string[] =>
  path.length > root.length ? [dirname(path), ...foldersAbove(dirname(path), root)] : [];

/** An absolute import may start above the importer, in a `src` folder, or beside any outermost package. */
async function pythonResolver(root: string, signal: AbortSignal): ReturnType<Imports['resolver']> {
  const packages = new Set((await filesNamed('__init__.{py,pyi}', root, signal)).map(dirname));
  const outermost = [...packages].filter((folder) => !packages.has(dirname(folder)));
  return (statement, importer) => {
    const [, dots = '', from, list = ''] =
      /^(?:from\s+(\.*)([^\s]*?)\s*)?\bimport\b(.*)/s.exec(statement.replace(/#.*/g, '')) ?? [];
    const names = list.split(',').flatMap((item) => /[\p{L}\p{N}_.]+/u.exec(item)?.[0] ?? []);
    const modules = from === undefined ? names : [from, ...names.map((name) => `${from}.${name}`)];
    const starts = (name: string): string[] => [
      ...foldersAbove(importer, root).flatMap((folder) => [folder, join(folder, 'src')]),
      ...outermost.filter((folder) => basename(folder) === name.split('.')[0]).map(dirname),
    ];
    return modules.flatMap((name) =>
      (dots ? [join(importer, '../'.repeat(dots.length))] : starts(name)).map((start) =>
        moduleOf(join(start, ...name.split('.'))),
      ),
    );
  };
}

/** A name for modules, with one `*` at most, that holds for the files in the folder `scope`. */
interface Alias {
  scope: string;
  pattern: string;
  targets: string[];
}

async function scriptResolver(root: string, signal: AbortSignal): ReturnType<Imports['resolver']> {
  const files = await filesNamed('{tsconfig*,jsconfig*,package}.json', root, signal);
  const aliases = files.flatMap((path) => aliasesIn(path, root));
  return (statement, importer) => {
    const name = /['"](.+)['"]/.exec(statement)?.[1];
    if (name === undefined) return [];
    if (/^\.\.?(\/|$)/.test(name)) return [moduleOf(join(dirname(importer), name))];
    return aliases.flatMap(({ scope, pattern, targets }) => {
      const [start = '', end] = pattern.split('*');
      const fits = end === undefined ? name === start : name.startsWith(start) && name.endsWith(end);
      if (!fits || !importer.startsWith(`${scope}/`)) return [];
      const rest = name.slice(start.length, name.length - (end?.length ?? 0));
      return targets.map((target) => moduleOf(target.split('*').join(rest)));
    });
  };
}

const table = z.record(z.string(), z.unknown()).catch({});
const projectFile = z.object({
  compilerOptions: z.object({ baseUrl: z.string().optional(), paths: table }).optional(),
  name: z.string().optional(),
  main: z.unknown().optional(),
  types: z.unknown().optional(),
  exports: z.unknown().optional(),
  imports: table,
});

/** Those of a tsconfig.json, or a package's own name and `imports`. The language server reports a broken file. */
function aliasesIn(path: string, root: string): Alias[] {
  const folder = dirname(path);
  const file = projectFile.safeParse(parse(readFileSync(path, 'utf8'))).data;
  if (!file) return [];
  const { baseUrl, paths = {} } = file.compilerOptions ?? {};
  const alias = (scope: string, pattern: string, value: unknown): Alias => ({
    scope,
    pattern,
    targets: stringsIn(value).map((target) => join(folder, baseUrl ?? '', target)),
  });
  const local = Object.entries({ ...paths, ...file.imports }).map(([name, value]) =>
    alias(folder, name, value),
  );
  if (baseUrl !== undefined) local.push(alias(folder, '*', '*'));
  const { name, main, types, exports } = file;
  if (name === undefined) return local;
  const subpaths = Object.entries(table.parse(exports)).filter(([subpath]) => subpath.startsWith('.'));
  return [
    ...local,
    alias(root, name, ['.', 'src', main, types, subpaths.length === 0 && exports]),
    alias(root, `${name}/*`, '*'),
    ...subpaths.map(([subpath, value]) => alias(root, name + subpath.slice(1), value)),
  ];
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}
