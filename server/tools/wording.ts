import { expanded } from '@/server/permissions/path-forms';
import { isInside } from './locate';
import type { ToolContext, ToolResult } from './tool';

const MAX_TEXT_CHARS = 30_000;
const NOTES_CHARS = 400;

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A path as short as it can be while every tool still finds it. */
export function shortPath(path: string, cwd: string): string {
  const short = path !== cwd && isInside(cwd, path) ? path.slice(cwd.length + 1) : path;
  return expanded(short) === short ? short : path;
}

/** A result's text, followed by the notes that apply, each in brackets. */
export function withNotes(text: string, ...notes: (string | false | undefined)[]): string {
  const lines = notes.flatMap((note) => (note ? [`[${note}]`] : []));
  return [text, ...lines].filter(Boolean).join('\n');
}

export function noted(result: ToolResult, ...notes: string[]): ToolResult {
  const { content } = result;
  if (notes.length === 0) return result;
  if (typeof content === 'string') return { ...result, content: withNotes(content, ...notes) };
  return { ...result, content: [...content, { type: 'text', text: `\n${withNotes('', ...notes)}` }] };
}

/** How long a result's text may be, with room to spare for notes. */
export function textRoom({ room = Infinity }: Pick<ToolContext, 'room'>): number {
  return Math.min(MAX_TEXT_CHARS, Math.max(room - NOTES_CHARS, Math.floor(room / 2)));
}

export function countThatFit(lines: string[], context: Pick<ToolContext, 'room'>): number {
  let room = textRoom(context);
  const first = lines.findIndex((line) => (room -= line.length + 1) < 0);
  return first < 0 ? lines.length : first;
}
