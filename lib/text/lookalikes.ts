/** One spelling for all names that look the same: composed, with plain spaces, quotes and hyphens, and nothing unseen. */
export function asItLooks(name: string): string {
  if (!/\P{ASCII}/u.test(name)) return name;
  return name
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .normalize('NFC')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u2018\u2019]/g, "'")
    .replace(/[\u2010\u2011]/g, '-');
}

/** A name in quotes, with escapes for the characters that cannot be told by looking. */
export function spelledOut(name: string): string {
  return JSON.stringify(name).replace(
    /(?! )[\p{Zs}\p{M}\p{Cf}\u1160-\u11ff\u2010\u2011\u2018\u2019]/gu,
    (character) =>
      character
        .split('')
        .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
        .join(''),
  );
}
