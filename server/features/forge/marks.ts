// The hidden line by which Berth knows its own comments, under whichever account they stand.
import { createHmac } from 'node:crypto';
import type { ForgeKind } from '@/lib/protocol/forge';
import type { Comment, Target } from './types';

/** It comes first, where an unclosed code block cannot lay it bare and a quotation does not repeat it. */
const MARK = /^<!-- berth ([\w-]*)\.([0-9a-f]{24}) -->\s*/;

export const looksMarked = (body: string): boolean => MARK.test(body);

/** Signs with the server's key, so that nobody can pass a comment off as Berth's proof, or stop one from being posted. */
export class Marks {
  constructor(
    private readonly secret: string,
    private readonly forge: ForgeKind,
  ) {}

  add(target: Target, text: string, key = ''): string {
    const encoded = Buffer.from(key).toString('base64url');
    return `<!-- berth ${encoded}.${this.#sign(target, encoded)} -->\n\n${text}`;
  }

  read<Item extends Comment>(target: Target, comment: Item): Item {
    const [mark, encoded = '', signature] = MARK.exec(comment.body) ?? [];
    if (!mark || signature !== this.#sign(target, encoded)) return comment;
    const key = Buffer.from(encoded, 'base64url').toString() || undefined;
    return { ...comment, body: comment.body.slice(mark.length), own: true, key };
  }

  #sign({ kind, number }: Target, encoded: string): string {
    // GitHub and Gitea take a pull request for an issue too.
    const place = this.forge === 'gitlab' ? `${kind} ${number}` : number;
    return createHmac('sha256', this.secret).update(`${place} ${encoded}`).digest('hex').slice(0, 24);
  }
}
