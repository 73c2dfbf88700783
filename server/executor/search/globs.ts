import { basename } from 'node:path';
import picomatch from 'picomatch';
import { asItLooks } from '@/lib/text/lookalikes';

/** A ripgrep glob would bring back ignored files, so paths are matched here instead. */
export function globMatcher(glob: string): (relativePath: string) => boolean {
  // Parentheses are literal, as in `app/(shop)/*.tsx`, unless they belong to a group such as `@(a|b)`.
  const pattern = asItLooks(glob)
    .replace(/(?<![@!?+*\\])\(([^()]*)\)/g, '\\($1\\)')
    .replace(/\/$/, '/**');
  const isMatch = picomatch(pattern, { dot: true, nonegate: true, posix: true, flags: 's' });
  return (path) => path === glob || isMatch(asItLooks(path));
}

/** Tests a path, given from each folder that a glob may start at. Without a slash, a glob matches a name. */
export function globFilter(globs: string[]): (relativePaths: string[]) => boolean {
  const matcher = (glob: string): ((path: string) => boolean) => {
    const isMatch = globMatcher(glob);
    return glob.includes('/') ? isMatch : (path) => isMatch(basename(path));
  };
  const included = globs.filter((glob) => !glob.startsWith('!')).map(matcher);
  const excluded = globs
    .filter((glob) => glob.startsWith('!'))
    .flatMap((glob) => [glob.slice(1), `**/${glob.slice(1).replace(/\/$/, '')}/**`])
    .map(matcher);
  return (paths) =>
    (included.length === 0 || included.some((isMatch) => paths.some(isMatch))) &&
    !excluded.some((isMatch) => paths.some(isMatch));
}

/** Arguments that spare ripgrep from opening files whose extension rules them out. Types respect ignore files. */
export function extensionFilter(globs: string[]): string[] {
  const names = globs.filter((glob) => !glob.startsWith('!')).map((glob) => basename(glob));
  const simple = names.length > 0 && names.every((name) => /^\*[\w.]+(\{\w+(,\w+)+\})?$/.test(name));
  return simple ? [...names.map((name) => `--type-add=wanted:${name}`), '--type=wanted'] : [];
}
