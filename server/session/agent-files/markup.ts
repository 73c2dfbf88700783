// The two things that Berth reads in an instruction file's Markdown. Neither counts inside code.
// The parts of an agent file's Markdown that are not prose, as sources of patterns with the flags `gm`.
// A full parser would hide what stands between tags such as <context>, which these files use for structure.

/** One that is never closed runs to the end, and has no `closing`. */
export const FENCE =
  /^(?:[ \t>]|[-*+] |\d{1,9}[.)] ){0,40}(?<fence>`{3,}(?=[^`\n]*\n)|~{3,}(?!~))(?<info>[^\n]*)\n(?<fenced>[\s\S]*?)(?:(?<closing>^[ \t>]*\k<fence>[`~]*[ \t]*$)|(?![\s\S]))/
    .source;

/** A line break that a new paragraph, list item, heading, table row, fence or command does not follow. */
const SOFT_BREAK = /\n(?![ \t>]*(?:\n|[-*+] |\d+[.)] |#+ |\||```|~~~|!`))/.source;

/** An escaped backtick is matched too, so that it opens no span. */
export const CODE_SPAN = `\\\\[\\\\\`]|(?<!\`)(?<ticks>\`{1,10})(?!\`)(?:[^\\n]|${SOFT_BREAK})+?(?<!\`)\\k<ticks>(?!\`)`;

/** One that starts a line. It may never close. */
export const COMMENT = /^ {0,3}(?<comment><!--[\s\S]*?(?:-->[ \t]*\n?|(?![\s\S])))/.source;

const COMMENTS = new RegExp(`${FENCE}|${COMMENT}`, 'gm');
const IMPORT = /(?<=^|[\s(*["'“:]|\b_)@(?:"(?<quoted>[^"\n]+)"|(?<path>(?:\\ |[^\s`])+))/.source;
const IMPORTS = new RegExp(`${FENCE}|${CODE_SPAN}|${IMPORT}`, 'gm');
const FILE_LIKE = [
  /^(\.|~\/)/,
  /\/[^/]*\.[a-z]\w*$/i,
  /\.(mdx?|mdc|markdown|txt|rst|adoc|jsonc?|ya?ml|toml|xml|ini|cfg|conf|csv|sql|html|css|sh|py|rb|go|rs|java|[cm]?[jt]sx?)$/i,
  /^(README|CONTRIBUTING|CHANGELOG|LICENSE|Makefile|Dockerfile)$/,
];

/** A comment that starts a line is a note for people. One that never closes is kept, with the text after it. */
export function withoutComments(text: string): string {
  const isNote = (found: string): boolean => /^ *<!--/.test(found) && found.includes('-->');
  return text.replace(COMMENTS, (found) => (isNote(found) ? '' : found)).trim();
}

/** For each `@path`, what it may mean: as written, without the sentence's punctuation, and up to its extension. */
export function importsIn(text: string): string[][] {
  const written = Array.from(
    text.matchAll(IMPORTS),
    ({ groups }) => groups?.quoted ?? groups?.path?.replaceAll('\\ ', ' '),
  );
  return [...new Set(written)].flatMap((path) => {
    if (path === undefined || path.length > 1000) return [];
    const bare = path
      .replace(/(#|\]\().*/, '')
      .replace(/[.,;:!?)*_\]'"”]+$/, '')
      .replace(/\\(?=_)/g, '')
      .replaceAll('\\', '/');
    const toExtension = /^.+?\.[a-z]{1,5}(?![\w./-])/.exec(bare)?.[0] ?? bare;
    return [[...new Set([path, bare, toExtension])].filter(Boolean)];
  });
}

/** Anything else after an `@` may be a person or a package. */
export const looksLikeFile = (name: string): boolean => FILE_LIKE.some((pattern) => pattern.test(name));
