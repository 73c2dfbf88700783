// Fails if folders import each other in a circle, which oxlint sees only among files. A subfolder is part of its
// parent, so folders are compared with those beside them, at every depth.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import ts from 'typescript';
import { main, root } from './processes.mjs';

/** @typedef {Map<string, Map<string, string>>} Graph The folders that each imports, with one import as an example. */

const SOURCE = /(?<!\.test)\.tsx?$/;

/** @param {string} project */
function graphOf(project) {
  /** @type {Graph} */
  const graph = new Map();
  const files = ['app', 'components', 'lib', 'server'].flatMap((top) =>
    readdirSync(join(project, top), { recursive: true, encoding: 'utf8' }).map((path) => `${top}/${path}`),
  );
  for (const file of files.filter((path) => SOURCE.test(path))) {
    for (const { fileName } of ts.preProcessFile(readFileSync(join(project, file), 'utf8')).importedFiles) {
      if (!/^(\.|@\/)/.test(fileName)) continue;
      const target = fileName.startsWith('@/') ? fileName.slice(2) : posix.join(file, '..', fileName);
      const isFolder = statSync(join(project, target), { throwIfNoEntry: false })?.isDirectory();
      const [from, to] = siblings(posix.dirname(file), isFolder ? target : posix.dirname(target));
      if (from && to) graph.set(from, (graph.get(from) ?? new Map()).set(to, `${file} imports ${fileName}`));
    }
  }
  return graph;
}

/**
 * The folders that stand side by side where two paths part. None if one lies within the other.
 * @param {string} one
 * @param {string} other
 */
function siblings(one, other) {
  const paths = [one.split('/'), other.split('/')];
  const depth = one.split('/').findIndex((name, at) => name !== paths[1]?.[at]) + 1;
  if (depth === 0 || paths.some((names) => names.length < depth)) return [];
  return paths.map((names) => names.slice(0, depth).join('/'));
}

/**
 * The imports along the shortest way from a folder back to itself.
 * @param {Graph} graph
 * @param {string} start
 */
function circleThrough(graph, start) {
  /** @type {Map<string, string[]>} */
  const ways = new Map([[start, []]]);
  for (const [folder, way] of ways) {
    for (const [next, example] of graph.get(folder) ?? []) {
      if (next === start) return [...way, example];
      if (!ways.has(next)) ways.set(next, [...way, example]);
    }
  }
  return undefined;
}

await main(async () => {
  const graph = graphOf(process.argv[2] ?? root);
  const circles = [...graph.keys()].map((folder) => circleThrough(graph, folder)?.toSorted().join('\n  '));
  for (const circle of new Set(circles)) if (circle) console.error(`Folders import each other:\n  ${circle}`);
  return circles.some(Boolean) ? 1 : 0;
});
