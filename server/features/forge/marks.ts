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

  /** Anybody can read a mark, so it holds only under its author. If that is unknown, it holds only for this text. */
  add(target: Target, authorId: string | undefined, text: string, key = ''): string {
    const encoded = Buffer.from(key).toString('base64url');
    return `<!-- berth ${encoded}.${this.#sign(target, encoded, authorId ?? wordsOf(text))} -->\n\n${text}`;
  }

  read<Item extends Comment>(target: Target, comment: Item): Item {
    const [mark, encoded = '', signature] = MARK.exec(comment.body) ?? [];
    if (!mark) return comment;
    const body = comment.body.slice(mark.length);
    const isSignedFor = (holder: string): boolean => signature === this.#sign(target, encoded, holder);
    if (!isSignedFor(comment.author.id) && !isSignedFor(wordsOf(body))) return comment;
    return { ...comment, body, own: true, key: Buffer.from(encoded, 'base64url').toString() || undefined };
  }

  #sign({ kind, number }: Target, encoded: string, holder: string): string {
    // GitHub and Gitea take a pull request for an issue too.
    const place = this.forge === 'gitlab' ? `${kind} ${number}` : number;
    return createHmac('sha256', this.secret)
      .update(`${place} ${encoded} ${holder}`)
      .digest('hex')
      .slice(0, 24);
  }
}

/** Forges trim a text and change its line ends. */
const wordsOf = (text: string): string => `text ${text.trim().replaceAll(/\s+/g, ' ')}`;
