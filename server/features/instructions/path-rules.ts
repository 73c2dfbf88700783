// `.claude/rules`: instructions for the whole project, or for the files that their `paths` name.
import { fitsPath, type PathPattern, segmentsOf } from '@/lib/text/wildcards';
import type { AgentFile, FileSource } from '@/server/session/agent-files/file-source';
import { Frontmatter } from '@/server/session/agent-files/frontmatter';

const MAX_PATTERNS = 1000;

export interface PathRule extends AgentFile {
  /** None where it always applies. */
  patterns: PathPattern[];
}

export async function readPathRules(source: FileSource): Promise<{ rules: PathRule[]; warnings: string[] }> {
  const { files, warnings } = await source.readFolder('.claude/rules', /\.md$/i);
  const rules = files.map((file) => {
    const fields = new Frontmatter(file.text);
    const globs = fields.list('paths') ?? [];
    const negations = globs
      .filter((glob) => glob.startsWith('!'))
      .map((glob) => `paths cannot leave files out, so ${glob} has no effect`);
    warnings.push(...[...fields.problems, ...negations].map((problem) => `${file.path}: ${problem}.`));
    return { ...file, text: fields.body, patterns: patternsOf(globs) };
  });
  return { rules, warnings };
}

/** As in .gitignore, a glob without a slash fits at any depth, and a folder's covers what is in it. */
export function patternsOf(globs: string[]): PathPattern[] {
  return withoutBraces(globs).map((glob) => [
    ...(/\/./.test(glob) ? [] : ['**']),
    ...segmentsOf(glob.normalize().replace(/^\.\//, '')),
    ...(glob.endsWith('*') ? [] : ['**']),
  ]);
}

export const appliesTo = ({ patterns }: Pick<PathRule, 'patterns'>, path: string): boolean =>
  patterns.some((pattern) => fitsPath(pattern, path.normalize()));

function withoutBraces(globs: string[]): string[] {
  const expanded = globs.slice(0, MAX_PATTERNS).flatMap((glob) => {
    const group = /\{([^{}]*)\}/.exec(glob);
    if (!group) return [glob];
    const [before, after] = [glob.slice(0, group.index), glob.slice(group.index + group[0].length)];
    return (group[1] ?? '').split(',').map((choice) => before + choice.trim() + after);
  });
  const open =
    expanded.length < MAX_PATTERNS && expanded.some((glob) => /\{[^{}]*\}/.test(glob) && glob.length < 1000);
  return open ? withoutBraces(expanded) : [...new Set(expanded)].slice(0, MAX_PATTERNS);
}
