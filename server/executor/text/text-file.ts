import { isUtf8 } from 'node:buffer';
import { OperationFailure } from '@/lib/executor/operation';
import { BOM, type Codec, detectEncoding, UNREADABLE } from '@/server/platform/encoding';
import { type Replacement, replacementsBetween } from './differences';

const ENDING = /\r\n?|\n/g;
const MAX_BYTES_PER_CHARACTER = 4;

export interface TextFile {
  bytes: Buffer;
  codec: Codec;
  /** The decoded bytes, with the BOM and each line's own ending. */
  raw: string;
  /** What a reader sees: no BOM, and LF endings. Replacements are positions in this. */
  text: string;
}

export function withLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

export function textFile(bytes: Buffer, codec: Codec): TextFile {
  const raw = codec.decode(bytes);
  return { bytes, codec, raw, text: withLf(raw.startsWith(BOM) ? raw.slice(1) : raw) };
}

export function asText(path: string, bytes: Buffer): TextFile {
  const codec = detectEncoding(bytes);
  if (!codec) throw new OperationFailure('binary', `${path} is a binary file, not text.`);
  return textFile(bytes, codec);
}

/** Gives the file a new text, and keeps the bytes of all that stays the same. */
export function rewrite(file: TextFile, text: string): TextFile {
  const body = file.raw.startsWith(BOM) && text.startsWith(BOM) ? text.slice(1) : text;
  // A file with no line break has no style of its own, so it takes the new text's.
  return splice(file, replacementsBetween(file.text, withLf(body)), body.match(ENDING)?.[0]);
}

/** Applies replacements, given in order. Only their text is encoded; every other byte is copied. */
export function splice(file: TextFile, replacements: Replacement[], firstEnding = '\n'): TextFile {
  const { bytes, codec, raw } = file;
  const rawOffset = rawOffsets(raw);
  const endingAt = endings(raw, firstEnding);
  const encode = encoder(file);
  const pieces: Buffer[] = [];
  let intended = '';
  let afterCr = false;
  let position = 0;
  let byte = 0;

  const advance = (to: number): [string, Buffer] => {
    const text = raw.slice(position, to);
    const length =
      to === raw.length && text ? bytes.length - byte : byteLength(text, bytes.subarray(byte), codec);
    position = to;
    byte += length;
    return [text, bytes.subarray(byte - length, byte)];
  };
  const put = (text: string, encoded: Buffer): void => {
    // A CR and an LF that an edit brings together must remain two line breaks.
    if (afterCr && text.startsWith('\n')) put('\r', codec.encode('\r'));
    pieces.push(encoded);
    intended += text;
    if (text) afterCr = text.endsWith('\r');
  };

  for (const { start, end, text } of replacements) {
    put(...advance(rawOffset(start)));
    const ending = endingAt(position);
    const [removed] = advance(rawOffset(end));
    const own = removed.match(ENDING) ?? [];
    for (const [index, line] of text.split('\n').entries()) {
      const lineBreak = index === 0 ? '' : (own[index - 1] ?? ending);
      put(lineBreak + line, encode(lineBreak + line));
    }
  }
  put(raw.slice(position), bytes.subarray(byte));

  const result = textFile(Buffer.concat(pieces), codec);
  if (result.raw !== intended) throw wouldDamage(codec);
  return result;
}

function encoder({ bytes, codec }: TextFile): (text: string) => Buffer {
  const isSound = codec.name === 'utf-8' ? isUtf8(bytes) : codec.name.startsWith('utf-');
  return (text) => {
    if (text.includes(UNREADABLE) && !isSound) throw wouldDamage(codec);
    const encoded = codec.encode(text);
    if (codec.decode(encoded) === text) return encoded;
    const [character = ''] = Array.from(text).filter((one) => codec.decode(codec.encode(one)) !== one);
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    throw new OperationFailure(
      'invalid',
      `The file is encoded as ${codec.name}, which cannot hold "${character.toWellFormed()}" (U+${code}). ` +
        'Use another character or an escape, or convert the file first, for example with iconv.',
    );
  };
}

function wouldDamage(codec: Codec): OperationFailure {
  return new OperationFailure(
    'invalid',
    `The file has bytes that are not valid ${codec.name}, shown as ${UNREADABLE}, and this change would ` +
      'damage them. Change the text on each side of them separately.',
  );
}

/** How many of `bytes` decode to `text`. Encoding the text tells, unless some of them were unreadable. */
function byteLength(text: string, bytes: Buffer, codec: Codec): number {
  if (!text.includes(UNREADABLE)) {
    const { length } = codec.encode(text);
    if (codec.decode(bytes.subarray(0, length)) === text) return length;
  }
  let low = 0;
  let high = Math.min(bytes.length, text.length * MAX_BYTES_PER_CHARACTER);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (codec.decode(bytes.subarray(0, middle)).length <= text.length) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Maps rising positions in a file's `text` to positions in its `raw`. */
function rawOffsets(raw: string): (offset: number) => number {
  let hidden = raw.startsWith(BOM) ? 1 : 0;
  let pair = raw.indexOf('\r\n');
  return (offset) => {
    while (pair >= 0 && pair < offset + hidden) {
      hidden++;
      pair = raw.indexOf('\r\n', pair + 2);
    }
    return offset + hidden;
  };
}

/** For rising positions, the ending of the line there, or else of the last line that has one. */
function endings(raw: string, firstEnding: string): (position: number) => string {
  const lastBreak = Math.max(raw.lastIndexOf('\n'), raw.lastIndexOf('\r'));
  if (lastBreak < 0) return () => firstEnding;
  const last = raw.startsWith('\r\n', lastBreak - 1) ? '\r\n' : raw.charAt(lastBreak);
  const search = new RegExp(ENDING);
  let found: RegExpExecArray | null = null;
  return (position) => {
    if (position > lastBreak) return last;
    if (!found || found.index < position) {
      search.lastIndex = position;
      found = search.exec(raw);
    }
    return found?.[0] ?? last;
  };
}
