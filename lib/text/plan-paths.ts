// A plan's paths come from a model and are matched on the server, so none becomes a regular expression.
import { alternativesOf } from '@/lib/protocol/plan-paths';
import { fitsName, fitsSequence, segmentsOf } from './wildcards';

/** Whether the globs cover a file. One that ends in a plain name or a slash also covers all in that folder. */
export function coveredBy(globs: readonly string[]): (path: string) => boolean {
  // Editors and models differ in how they write accents.
  const normal = globs.map((glob) => glob.normalize());
  const exact = new Set(normal);
  const patterns = normal.flatMap(alternativesOf).map((glob) => {
    const names = segmentsOf(glob);
    return glob.endsWith('/') || !/[*?]/.test(names.at(-1) ?? '') ? [...names, '**'] : names;
  });
  return (given) => {
    const path = given.normalize();
    const names = segmentsOf(path);
    return exact.has(path) || patterns.some((pattern) => fitsSequence(pattern, names, '**', fitsName));
  };
}

/** A glob for this file, as narrow as one that people can read and type. */
export function globOf(path: string): string {
  const plain = path.replaceAll(/[\p{Cc}\p{Bidi_Control}{}|:*\\]|^[\s!~]|\s$/gu, '?');
  // Beside a wildcard, a bracket would open a class.
  return plain.includes('?') ? plain.replaceAll('[', '?') : plain;
}
