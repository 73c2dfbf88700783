import { StringDecoder } from 'node:string_decoder';
import { cutLine, cutMiddle, headOf, tailOf } from '@/lib/text/cut';
import { ByteTail } from './byte-tail';
import { OverflowFile } from './overflow-file';
import { plainText } from './plain-text';

const MAX_CHARS = 30_000;
const MAX_LINE_CHARS = 2000;
const KEPT_BYTES = 128 * 1024;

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
