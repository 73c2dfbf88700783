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
