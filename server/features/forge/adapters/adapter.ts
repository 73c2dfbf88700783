// What each forge's adapter provides, and the pieces of answers that all three read alike.
import { z } from 'zod';
import { pullRequest } from '@/lib/protocol/forge';
import type { Api } from '../api';
import type {
  AccountClient,
  Check,
  CheckLog,
  Comment,
  ForgeClient,
  ForgeEvent,
  ForgeUser,
  InlineComment,
  Target,
} from '../types';

/** An inline comment on a line that the forge's diff shows. An unchanged line has both numbers. */
export interface Placed extends InlineComment {
  oldPath: string;
  oldLine?: number;
  newLine?: number;
}

export interface Reviewing {
  commit: string;
  comments: Placed[];
  /** The review's text, with those of `comments` that the forge would not take. */
  body(refused: Placed[]): string;
}

/** The account has a review pending, which Berth's own would publish or collide with. */
export class ReviewPending extends Error {}

/** It posts text as given and reads it as stored. Scanning and marks are the client's. */
export interface RepositoryAdapter
  extends Omit<ForgeClient, 'forge' | 'findPosted' | 'comments' | 'postReview' | 'checkLog'> {
  comments(target: Target): Promise<Comment[]>;
  postReview(number: number, review: Reviewing): Promise<string>;
  checkLog(check: Check, maxBytes: number): Promise<CheckLog | undefined>;
}

export interface Adapter {
  account(api: Api): AccountClient;
  repository(api: Api, path: string): RepositoryAdapter;
  isSigned(secret: string, body: Buffer, headers: Headers): boolean;
  /** Throws a `ZodError` for a payload that does not fit. */
  event(payload: unknown, headers: Headers): ForgeEvent;
}

export const REPOSITORIES_SHOWN = 50;
export const OPEN_PULLS_SHOWN = 100;

/** Stands for an account that has been deleted. */
export const GHOST: ForgeUser = { id: '', login: 'ghost' };

export const id = z.number().transform(String);
export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
export const time = z.iso.datetime({ offset: true }).transform((value) => new Date(value).toISOString());
export const webUrl = pullRequest.shape.url;
/** Whoever sets a status may give any address, such as a `javascript:` one. */
export const anyUrl = webUrl.optional().catch(undefined);
export const sha = z.string().regex(/^[0-9a-f]{40,64}$/);

/** Gitea writes an empty list as null. */
export const many = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

/** GitHub and Gitea send a form unless they are told to send JSON. */
export function payloadIn(body: Buffer): Buffer {
  if (body.toString('latin1', 0, 8) !== 'payload=') return body;
  return Buffer.from(new URLSearchParams(body.toString()).get('payload') ?? '');
}

export const subjectOf = ({ kind, number }: Target): string =>
  `${kind === 'pull' ? 'pull request' : 'issue'} ${number}`;

export const oldestFirst = <Item extends { createdAt: string }>(items: Item[]): Item[] =>
  items.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));

export const newestFirst = <Item extends { number: number }>(items: Item[]): Item[] =>
  items.toSorted((a, b) => b.number - a.number);

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}
