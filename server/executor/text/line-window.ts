import { cutLine } from '@/lib/text/cut';

export interface WindowLimits {
  firstLine: number;
  maxLines: number;
  maxLineChars: number;
  maxChars: number;
}

/** Room for the number that is shown with each line. */
const LINE_OVERHEAD = 10;

/** Picks a range of lines from text that streams past, and counts them all. */
export class LineWindow {
  readonly lines: string[] = [];
  readonly cutLines: number[] = [];
  totalLines = 0;
  full = false;
  private chars = 0;
  private start = '';
  private length = 0;

  constructor(
    private readonly limits: WindowLimits,
    private readonly lineBreak: string,
  ) {}

  add(text: string): void {
    let from = 0;
    for (let to = text.indexOf(this.lineBreak); to >= 0; to = text.indexOf(this.lineBreak, from)) {
      this.extendLine(text, from, to);
      this.endLine();
      from = to + 1;
    }
    this.extendLine(text, from, text.length);
  }

  end(): void {
    if (this.length > 0) this.endLine();
  }

  private get wanted(): boolean {
    return !this.full && this.totalLines + 1 >= this.limits.firstLine;
  }

  private extendLine(text: string, from: number, to: number): void {
    // One more than fits, to see whether a cut would halve a character.
    const room = this.limits.maxLineChars + 1 - this.start.length;
    if (this.wanted) this.start += text.slice(from, Math.min(to, from + room));
    this.length += to - from;
  }

  private endLine(): void {
    if (this.wanted) this.keepLine();
    this.totalLines++;
    this.start = '';
    this.length = 0;
  }

  private keepLine(): void {
    const { maxLineChars, maxChars, maxLines } = this.limits;
    const text = this.start.replace(/\r$/, '');
    const length = this.length - (this.start.length - text.length);
    const line = cutLine(text, maxLineChars, length);
    this.chars += line.length + LINE_OVERHEAD;
    if (this.chars <= maxChars || this.lines.length === 0) {
      this.lines.push(line);
      if (length > maxLineChars) this.cutLines.push(this.totalLines + 1);
    }
    this.full = this.chars > maxChars || this.lines.length >= maxLines;
  }
}
