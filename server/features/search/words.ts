// How text becomes tokens, for the index and for a query alike.
import type { TranscriptHit } from '@/lib/protocol/transcript-search';
import { headOf, tailOf } from '@/lib/text/cut';

/** These scripts put no spaces between words, so each character is a token and a word is a phrase of them. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}]/gu;
const TOKEN = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
/** A shorter start would match, and have to be merged from, a large part of all words. */
const MIN_PREFIX_CHARS = 3;
const BEFORE_MATCH = 50;
const EXCERPT_CHARS = 240;

export function tokensOf(text: string): string[] {
  return text.normalize('NFKC').replaceAll(UNSPACED, ' $& ').match(TOKEN) ?? [];
}

/** The tokens of each word that was typed. */
export function phrasesOf(query: string): string[][] {
  const phrases = query.split(/\s+/).map(tokensOf);
  return phrases.filter((tokens) => tokens.length > 0);
}

/** Tokens hold only letters and digits and are quoted, so nothing typed is read as FTS5's syntax. */
export function matchExpression(phrases: string[][]): string {
  const isLong = (token = ''): boolean => token.length >= MIN_PREFIX_CHARS;
  return phrases.map((tokens) => `"${tokens.join(' ')}"${isLong(tokens.at(-1)) ? '*' : ''}`).join(' ');
}

/** The text around the first match, in parts that match and parts that do not. */
export function excerptOf(text: string, phrases: string[][]): TranscriptHit['excerpt'] {
  const sources = phrases.map((tokens) => tokens.join(String.raw`[^\p{L}\p{N}]{0,20}`));
  const pattern = new RegExp(`(${sources.map((source) => startOfWord(source) + source).join('|')})`, 'iu');
  const flat = text.normalize('NFKC').replaceAll(/\s+/g, ' ');
  const at = Math.max(0, flat.search(pattern));
  const [before, after] = [tailOf(flat.slice(0, at), BEFORE_MATCH), headOf(flat.slice(at), EXCERPT_CHARS)];
  const shown =
    (before.length < at ? '…' : '') + before + after + (at + after.length < flat.length ? '…' : '');
  const parts = shown.split(pattern).map((part, index) => ({ text: part, matches: index % 2 === 1 }));
  return parts.filter((part) => part.text !== '');
}

function startOfWord(source: string): string {
  return /^[a-z\d]/i.test(source) ? String.raw`(?<![a-z\d])` : '';
}
