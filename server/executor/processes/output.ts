import { StringDecoder } from 'node:string_decoder';
import { cutLine, cutMiddle, headOf, tailOf } from '@/lib/text/cut';
import { OverflowFile } from './overflow-file';
import { plainText, withoutControls } from './plain-text';

const MAX_CHARS = 30_000;
const MAX_LINE_CHARS = 2000;
const KEPT_BYTES = 128 * 1024;
const UPDATE_BYTES = 8 * 1024;
const UPDATE_MS = 100;
/** Nobody reads a flood, so after this much it is sampled less often. */
const FLOOD_CHARS = 256 * 1024;
const FLOOD_UPDATE_MS = 1000;
const ESCAPE = '\u001b';

/** A command's output: both ends in memory and, once there is too much of it, the whole in a file. */
export class CapturedOutput {
  private readonly tail = new ByteTail(KEPT_BYTES);
  private overflow: { head: string; file: OverflowFile } | undefined;

  constructor(
    private readonly folder: string,
    private readonly maxChars: number = MAX_CHARS,
  ) {}

  add(bytes: Buffer): void {
    if (this.overflow) {
      this.overflow.file.append(bytes);
    } else if (this.tail.total + bytes.length > KEPT_BYTES) {
      const all = Buffer.concat([this.tail.bytes(), bytes]);
      this.overflow = { head: new StringDecoder().write(all), file: this.save(all) };
    }
    this.tail.add(bytes);
  }

  text(): string {
    const tail = plainText(this.tail.bytes().toString());
    if (this.overflow) {
      const half = Math.floor(this.maxChars / 2);
      const start = headOf(shortLines(plainText(this.overflow.head)), half).replace(/\n[^\n]{0,200}$/, '');
      const end = tailOf(shortLines(tail), half).replace(/^[^\n]{0,200}\n(?!$)/, '');
      return `${start}\n[${this.note(this.overflow.file)}]\n${end}`;
    }
    if (tail.length <= this.maxChars) return tail;
    const note = this.note(this.save(this.tail.bytes()));
    const short = shortLines(tail);
    return short.length > this.maxChars
      ? cutMiddle(short, this.maxChars, note)
      : `${short.trimEnd()}\n[${note}]`;
  }

  private save(bytes: Buffer): OverflowFile {
    const file = new OverflowFile(this.folder);
    file.append(bytes);
    return file;
  }

  private note(file: OverflowFile): string {
    return `Cut: the output has ${this.tail.total} bytes. ${file.whereabouts()}`;
  }
}

/** A long line keeps its end too: output without line breaks still finishes with its verdict. */
function shortLines(text: string): string {
  const half = MAX_LINE_CHARS / 2;
  const shorten = (line: string): string => {
    const end = tailOf(line, half);
    return `${cutLine(line.slice(0, -end.length), half)} …${end}`;
  };
  return text
    .split('\n')
    .map((line) => (line.length > MAX_LINE_CHARS ? shorten(line) : line))
    .join('\n');
}

/** Passes output on to the people watching: a few updates a second, each with only the newest text. */
export class LiveOutput {
  private readonly pending = new ByteTail(UPDATE_BYTES);
  private decoder = new StringDecoder();
  private unfinished = '';
  private shown = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly show: (text: string) => void) {}

  add(bytes: Buffer): void {
    this.pending.add(bytes);
    this.timer ??= setTimeout(() => this.flush(), this.shown > FLOOD_CHARS ? FLOOD_UPDATE_MS : UPDATE_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.pending.overflowed) {
      this.decoder = new StringDecoder();
      this.unfinished = '\n[…]\n';
    }
    const text = this.unfinished + this.decoder.write(this.pending.bytes());
    this.pending.empty();

    const end = endOfFinishedText(text);
    this.unfinished = text.slice(end);
    const plain = withoutControls(text.slice(0, end)).replace(/\r\n?/g, '\n');
    this.shown += plain.length;
    if (plain) this.show(plain);
  }
}

/** A colour code or a CRLF may arrive in two pieces. */
function endOfFinishedText(text: string): number {
  if (text.endsWith('\r')) return text.length - 1;
  const escape = text.lastIndexOf(ESCAPE);
  return escape >= 0 && /^(\[[\d;?]{0,32})?$/.test(text.slice(escape + 1)) ? escape : text.length;
}

/** The last bytes of a stream, in constant memory. */
class ByteTail {
  private readonly buffer: Buffer;
  private length = 0;
  /** How many bytes were added since it was last emptied. */
  total = 0;

  constructor(private readonly capacity: number) {
    this.buffer = Buffer.allocUnsafe(2 * capacity);
  }

  add(bytes: Buffer): void {
    const kept = bytes.subarray(-this.capacity);
    if (this.length + kept.length > this.buffer.length) {
      this.buffer.copyWithin(0, this.length - this.capacity, this.length);
      this.length = this.capacity;
    }
    this.length += kept.copy(this.buffer, this.length);
    this.total += bytes.length;
  }

  get overflowed(): boolean {
    return this.total > this.capacity;
  }

  /** Valid until the next `add`. After an overflow it starts at a whole UTF-8 character. */
  bytes(): Buffer {
    let start = Math.max(0, this.length - this.capacity);
    while (this.overflowed && start < this.length && (this.buffer.readUInt8(start) & 0xc0) === 0x80) start++;
    return this.buffer.subarray(start, this.length);
  }

  empty(): void {
    this.length = 0;
    this.total = 0;
  }
}
