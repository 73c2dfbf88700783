// Rules come from repositories too, so none of them becomes a regular expression, which could backtrack for ever.

/** Whether the items fit the pattern, in which `star` stands for any run of items. */
export function fitsSequence<Token, Item>(
  pattern: readonly Token[],
  items: ArrayLike<Item>,
  star: Token,
  fits: (token: Token, item: Item) => boolean,
): boolean {
  let at = 0;
  let lastStar = -1;
  let resumeAt = 0;
  for (let index = 0; index < items.length; ) {
    const token = pattern[at];
    const item = items[index];
    if (token === star) {
      lastStar = at++;
      resumeAt = index;
    } else if (token !== undefined && item !== undefined && fits(token, item)) {
      at++;
      index++;
    } else if (lastStar === -1) {
      return false;
    } else {
      at = lastStar + 1;
      index = ++resumeAt;
    }
  }
  return pattern.slice(at).every((token) => token === star);
}

/** A test for a pattern in which `*` stands for any text, and nothing else is special. */
export function starMatcher(pattern: string): (text: string) => boolean {
  return piecesMatcher(pattern.split('*'));
}

/** A test for these texts in this order, with any text between them. */
export function piecesMatcher([head = '', ...middle]: string[]): (text: string) => boolean {
  const tail = middle.pop();
  if (tail === undefined) return (text) => text === head;
  return (text) => {
    if (!text.startsWith(head) || !text.endsWith(tail)) return false;
    let at = head.length;
    for (const piece of middle) {
      at = text.indexOf(piece, at);
      if (at === -1) return false;
      at += piece.length;
    }
    return at <= text.length - tail.length;
  };
}

export const hasWildcard = (name: string): boolean => /[*?[]/.test(name);

/** Whether one file name fits a glob with `*`, `?`, `[a-z]` and `\`. A name such as `[id]` also fits itself. */
export function fitsName(glob: string, name: string): boolean {
  if (glob === name) return true;
  if (!/[*?[\\]/.test(glob)) return false;
  const tokens = glob.match(/\\.|\[[^\]]+\]|./gsu) ?? [];
  return fitsSequence(tokens, Array.from(name), '*', fitsCharacter);
}

function fitsCharacter(token: string, character: string): boolean {
  if (token === '?' || token === character || token === `\\${character}`) return true;
  if (token.length < 3 || !token.startsWith('[')) return false;
  const negated = /^\[[!^]/.test(token);
  const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, low = '', high = low]) => low <= character && character <= high) !== negated;
}

/** An absolute pattern, a name or `**` for each segment. */
export type PathPattern = string[];

export const segmentsOf = (path: string): string[] => path.split('/').filter(Boolean);

export function fitsPath(pattern: PathPattern, path: string): boolean {
  return fitsSequence(pattern, segmentsOf(path), '**', fitsName);
}
