// The encodings of the files that people and agents edit. Nothing else is guessed at.
// The executor bundles this module too, so it imports nothing of the server's.
import { isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import chardet from 'chardet';
import iconv from 'iconv-lite';

/** Converts between text and one encoding's bytes. A BOM is an ordinary character to it. */
export interface Codec {
  name: string;
  decode: (bytes: Buffer) => string;
  encode: (text: string) => Buffer;
  decoder: () => { write: (bytes: Buffer) => string; end: () => string | undefined };
}

/** What a decoder puts for bytes that it cannot read. */
export const UNREADABLE = '\ufffd';
export const BOM = '\ufeff';

const SNIFF_BYTES = 8192;
const SAMPLE_BYTES = 32 * 1024;

/** UTF-32LE's mark begins with UTF-16LE's, so it comes first. */
const MARKS = [
  ['fffe0000', 'utf-32le'],
  ['0000feff', 'utf-32be'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
] as const;

/** Each with chardet's name for it. The order decides when a sample is too short for statistics. */
const EAST_ASIAN = [
  ['shift_jis', 'Shift_JIS'],
  ['gbk', 'GB18030'],
  ['gb18030', 'GB18030'],
  ['euc-jp', 'EUC-JP'],
  ['euc-kr', 'EUC-KR'],
  ['big5', 'Big5'],
] as const;
/** Two or more of: CJK punctuation, kana, ideographs, Hangul, full-width forms. */
const EAST_ASIAN_RUN = /[\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff5e]{2,}/g;

const SINGLE_BYTE = /^(ISO-8859-\d|windows-125\d|KOI8-R)$/;
const MIN_CONFIDENCE = 25;
const MIN_SPECIAL_BYTES = 16;

export const utf8: Codec = {
  name: 'utf-8',
  decode: (bytes) => bytes.toString(),
  encode: (text) => Buffer.from(text),
  decoder: () => new StringDecoder(),
};

export function codecFor(name: string): Codec {
  if (!iconv.encodingExists(name)) throw new Error(`There is no table for the encoding ${String(name)}.`);
  return {
    name,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    encode: (text) => iconv.encode(text, name, { addBOM: false }),
    decoder: () => iconv.getDecoder(name, { stripBOM: false }),
  };
}

/** A file's text without byte order marks and with `\n` endings. For reading only: writing it back would change the file. */
export function decodeText(content: Uint8Array): string {
  const bytes = Buffer.from(content);
  const text = (detectEncoding(bytes) ?? utf8).decode(bytes);
  return text.replace(/^\uFEFF+/gm, '').replace(/\r\r\n|\r\n?/g, '\n');
}

/** The encoding of a file that starts with `bytes`, or null if it is not text. */
export function detectEncoding(bytes: Buffer): Codec | null {
  const start = bytes.toString('hex', 0, 4);
  const wide = MARKS.find(([mark]) => start.startsWith(mark))?.[1] ?? unmarkedUtf16(bytes);
  if (wide) return codecFor(wide);
  if (bytes.subarray(0, SNIFF_BYTES).includes(0)) return null;
  if (isUtf8(bytes) || start.startsWith('efbbbf')) return utf8;
  if (isMostlyControls(bytes.subarray(0, SNIFF_BYTES))) return null;

  const sample = nonAsciiLines(bytes);
  return isDamagedUtf8(sample) ? utf8 : guessLegacy(sample);
}

export function isPdf(start: Buffer): boolean {
  return /^\s*%PDF-\d/.test(start.toString('latin1', 0, 1024));
}

/** ASCII in UTF-16 has a zero in every other byte. */
function unmarkedUtf16(bytes: Buffer): string | undefined {
  const start = bytes.subarray(0, SNIFF_BYTES);
  if (bytes.length % 2 === 1 || !start.includes(0)) return undefined;
  const isText = (text: string): boolean =>
    !/[^\P{Cc}\t\n\r\f]/u.test(text) && count(text, /[\t\n\r -~]/g) > text.length * 0.6;
  if (isText(start.toString('utf16le'))) return 'utf-16le';
  return isText(Buffer.from(start).swap16().toString('utf16le')) ? 'utf-16be' : undefined;
}

function isMostlyControls(bytes: Buffer): boolean {
  const controls = bytes.filter((byte) => byte < 9 || (byte > 13 && byte < 32 && byte !== 27));
  return controls.length > bytes.length / 20;
}

/** Source code is nearly all ASCII, which would drown the evidence. */
function nonAsciiLines(bytes: Buffer): Buffer {
  const lines: Buffer[] = [];
  let size = 0;
  for (let index = 0; index < bytes.length && size < SAMPLE_BYTES; index++) {
    if ((bytes[index] ?? 0) < 0x80) continue;
    const start = Math.max(bytes.lastIndexOf('\n', index) + 1, index - 200);
    const end = bytes.indexOf('\n', index) + 1 || bytes.length;
    lines.push(bytes.subarray(start, Math.min(end, start + SAMPLE_BYTES)));
    size += end - start;
    index = end - 1;
  }
  return Buffer.concat(lines);
}

/** Other encodings form a valid UTF-8 sequence only now and then, by chance. */
function isDamagedUtf8(sample: Buffer): boolean {
  const text = sample.toString();
  const unreadable = count(text, /\ufffd/g);
  return count(text, /\P{ASCII}/gu) - unreadable >= 2 * unreadable;
}

function guessLegacy(sample: Buffer): Codec {
  const guesses = chardet.analyse(sample).filter(({ confidence }) => confidence >= MIN_CONFIDENCE);
  const confidenceIn = (label: string): number => guesses.find(({ name }) => name === label)?.confidence ?? 0;

  for (const [name] of EAST_ASIAN.toSorted((a, b) => confidenceIn(b[1]) - confidenceIn(a[1]))) {
    const codec = codecFor(name);
    if (readsAsEastAsian(codec.decode(sample))) return codec;
  }

  const guess = guesses.find(({ name }) => SINGLE_BYTE.test(name))?.name;
  const hasEvidence = sample.filter((byte) => byte >= 0x80).length >= MIN_SPECIAL_BYTES;
  if (guess && hasEvidence && guess !== 'ISO-8859-1') return codecFor(guess.toLowerCase());
  // What would be a whole word of accented letters is most often Cyrillic.
  const text = sample.toString('latin1');
  const inWords = (text.match(/[\xc0-\xff][\xe0-\xff]{3,}/g) ?? []).join('').length;
  return codecFor(inWords > count(text, /\P{ASCII}/gu) / 2 ? 'windows-1251' : 'windows-1252');
}

/** An accented letter and its neighbour also decode as one ideograph, but seldom as several in a row. */
function readsAsEastAsian(text: string): boolean {
  const special = count(text, /\P{ASCII}/gu);
  const inRuns = (text.match(EAST_ASIAN_RUN) ?? []).join('').length;
  return text.split(UNREADABLE).length - 1 <= special / 100 && inRuns > special * 0.6;
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
