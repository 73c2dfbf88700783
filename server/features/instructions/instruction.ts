import { createHash } from 'node:crypto';
import type { LoadedInstruction } from '@/lib/protocol/knowledge';
import { cutMiddle } from '@/lib/text/cut';
import { prompt } from '@/server/platform/prompts';

const MAX_FILE_CHARS = 60_000;
/** Less of a file than this would mislead more than it tells. */
const MIN_EXCERPT_CHARS = 500;

export type Instruction = Pick<LoadedInstruction, 'layer' | 'path' | 'importedBy' | 'touched'> & {
  text: string;
};

/** An instruction as the model gets it, and as the log notes it. */
export interface Worded {
  text: string;
  note: LoadedInstruction;
}

export const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** The files share `room` characters, in order. What people wrote in Berth has a limit of its own. */
export function worded(instructions: Instruction[], room: number): Worded[] {
  let left = room;
  return instructions.map(({ text: whole, ...origin }) => {
    const { path } = origin;
    const text = path === undefined ? whole : fitted(whole, path, Math.min(left, MAX_FILE_CHARS));
    if (path !== undefined) left -= text.length;
    const source = sourceOf(origin);
    const sizes = { hash: hashOf(whole), characters: text.length, cut: text !== whole };
    return {
      text: `${source}\n<instructions>\n${text}\n</instructions>`,
      note: { ...origin, ...sizes, text: path === undefined ? whole : undefined },
    };
  });
}

function sourceOf({ layer, path = '', importedBy }: Omit<Instruction, 'text'>): string {
  if (importedBy) return `From \`${path}\`, which \`${importedBy}\` imports:`;
  switch (layer) {
    case 'organisation':
      return 'From the organisation, for every project:';
    case 'user':
      return 'From the user who owns this session, for all their sessions:';
    case 'project':
      return `From \`${path}\`, for the whole repository:`;
    case 'folder':
      return `From \`${path}\`, for your work in that folder and below it:`;
    case 'rule':
      return `From \`${path}\`, a rule for files like the one that you touched:`;
  }
}

function fitted(text: string, path: string, room: number): string {
  if (text.length <= room) return text;
  const note = `Not all of it fits here. Read ${path} for the rest if it bears on your work.`;
  return room < MIN_EXCERPT_CHARS ? `[${note}]` : cutMiddle(text, room, note);
}

export function instructionsSection(texts: Worded[]): string {
  return texts.length === 0
    ? ''
    : [prompt('instructions/section'), ...texts.map(({ text }) => text)].join('\n\n');
}

/** The part of a system prompt that is instructions. */
export function instructionsIn(system: string): string {
  const closing = '</instructions>';
  const start = system.indexOf(prompt('instructions/section'));
  return start === -1 ? '' : system.slice(start, system.lastIndexOf(closing) + closing.length);
}
