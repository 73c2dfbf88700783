import { posix } from 'node:path';
import { HOME } from '@/lib/executor/operation';
import type { RuleList } from '@/lib/protocol/permissions';
import { asItLooks } from '@/lib/text/lookalikes';
import { fitsName, fitsSequence, hasWildcard, type PathPattern, segmentsOf } from '@/lib/text/wildcards';

/** Reads a gitignore-style pattern. Where its reach is in doubt, an allow rule gets the narrower reading. */
export function pathPattern(text: string, list: RuleList, root: string): PathPattern {
  const narrow = list === 'allow';
  const segments = segmentsOf(posix.normalize(anchored(narrow ? text : asItLooks(text), narrow, root)));
  // A pattern that names a folder covers what is in it.
  const coversContents = !narrow || text.endsWith('/') || !hasWildcard(segments.at(-1) ?? '');
  return coversContents ? [...segments, '**'] : segments;
}

function anchored(text: string, narrow: boolean, root: string): string {
  if (text.startsWith('//')) return text;
  if (text === '~' || text.startsWith('~/')) return HOME + text.slice(1);
  if (text.startsWith('/')) return root + text;
  const relative = text.replace(/^\.\//, '');
  const oneName =
    !/^\.\.?(\/|$)/.test(relative) && /^[^/]+\/?$/.test(narrow ? text : relative.replace(/\/\*\*$/, ''));
  return oneName ? `${root}/**/${relative}` : `${root}/${relative}`;
}

/** Whether a shell glob could expand to a path that fits. It errs towards yes. */
export function couldFitPath(pattern: PathPattern, glob: string): boolean {
  return fitsSequence(pattern, segmentsOf(glob), '**', couldShareName);
}

/**
 * Whether the pattern names a place in this folder. One for any folder does not: it would fit every folder there is.
 * `fits` compares one name of the pattern with the folder's; by default they must be the same.
 */
export function leadsInto(
  pattern: PathPattern,
  folder: string,
  fits = (name: string, own: string): boolean => name === own,
): boolean {
  return segmentsOf(folder).every((own, at) => {
    const name = pattern[at] ?? '**';
    return name !== '**' && fits(name, own);
  });
}

export function couldShareName(ruleGlob: string, shellGlob: string): boolean {
  if (!hasWildcard(shellGlob)) return fitsName(ruleGlob, shellGlob);
  // The shell's wildcards never stand for a leading dot.
  if (ruleGlob.startsWith('.') && !shellGlob.startsWith('.')) return false;
  if (!hasWildcard(ruleGlob)) return fitsName(shellGlob, ruleGlob);
  const [ruleHead, ruleTail] = fixedEnds(ruleGlob);
  const [shellHead, shellTail] = fixedEnds(shellGlob);
  return (
    (ruleHead.startsWith(shellHead) || shellHead.startsWith(ruleHead)) &&
    (ruleTail.endsWith(shellTail) || shellTail.endsWith(ruleTail))
  );
}

function fixedEnds(glob: string): [string, string] {
  const pieces = glob.split(/[*?[\]]/);
  return [pieces[0] ?? '', pieces.at(-1) ?? ''];
}
