import { setImmediate, setTimeout } from 'node:timers/promises';
import { and, asc, eq, max, type SQL, sql } from 'drizzle-orm';
import type { User } from '@/lib/protocol/accounts';
import { isText, isThinking, isToolCall, type ReplyBlock, textOf } from '@/lib/protocol/content';
import type { SessionEvent } from '@/lib/protocol/events';
import type { TranscriptHit, TranscriptHits, TranscriptQuery } from '@/lib/protocol/transcript-search';
import { cutMiddle, headOf, tailOf } from '@/lib/text/cut';
import { stringsIn } from '@/lib/text/strings-in';
import { sessionsVisibleTo } from '@/server/auth/access';
import type { Database } from '@/server/db/database';
import { eventsBetween, lastSeq } from '@/server/db/events';
import { findProject } from '@/server/db/projects';
import { events, sessions } from '@/server/db/schema/sessions';
import { findSession } from '@/server/db/sessions';
import { pageAfter } from '@/server/log/pages';
import { logger } from '@/server/platform/logger';
import type { Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { IndexFile, type Place } from './index-file';

const HITS_PER_PAGE = 30;
const BATCH_EVENTS = 20;
const CATCH_UP_EVERY_MS = 30_000;
const SEARCH_WAITS_MS = 2000;
/** A step takes many rounds of the event loop, and would wait for a batch in each. */
const REST_PER_BATCH = 9;
const LONGEST_REST_MS = 200;

/**
 * Searches all transcripts. An agent's step only marks its session as behind; the index catches up in small
 * batches, on a timer and before each search.
 */
export class TranscriptSearch implements Extension {
  readonly name = 'search';
  readonly stage = 'tools';
  readonly #index: IndexFile;
  readonly #behind: Set<string>;
  readonly #timer = setInterval(() => void this.#catchUp(), CATCH_UP_EVERY_MS).unref();
  #catchingUp?: Promise<void>;
  /** A search has asked for this catch-up, so it does not rest. */
  #wanted = false;
  #closed = false;

  constructor(
    private readonly database: Database,
    dataDir: string,
  ) {
    this.#index = new IndexFile(dataDir);
    // The last server may have ended at any point.
    const indexed = this.#index.progress();
    const differing = logLengths(database).filter(({ id, seq }) => seq !== (indexed.get(id) ?? 0));
    this.#behind = new Set(differing.map(({ id }) => id));
    void this.#catchUp();
  }

  attach({ log }: Session): () => void {
    this.#behind.add(log.sessionId);
    return log.subscribe((frame) => 'seq' in frame && this.#behind.add(log.sessionId));
  }

  async search(user: User, { q, projectId, before }: TranscriptQuery): Promise<TranscriptHits> {
    const phrases = phrasesOf(q);
    if (phrases.length === 0) return { hits: [], complete: true };
    this.#wanted = true;
    const complete = await Promise.race([
      this.#catchUp().then(() => true),
      setTimeout(SEARCH_WAITS_MS, false, { ref: false }),
    ]);
    const visible = searchableSessionIds(this.database, sessionsVisibleTo(user), projectId);
    const from = before ?? Number.MAX_SAFE_INTEGER;
    const found = this.#index.find(matchExpression(phrases), visible, from, HITS_PER_PAGE + 1);
    const page = found.slice(0, HITS_PER_PAGE);
    const next = found.length > HITS_PER_PAGE ? page.at(-1)?.id : undefined;
    return { hits: page.flatMap((place) => this.#hitAt(place, phrases) ?? []), next, complete };
  }

  /** Takes the words of deleted sessions out of the index. In a large one that goes on after it returns. */
  async forgetDeleted(): Promise<void> {
    // A catch-up that is under way has already looked for them.
    const erased = Promise.resolve(this.#catchingUp).then(() => (this.#closed ? undefined : this.#catchUp()));
    this.#wanted = true;
    await Promise.race([erased, setTimeout(SEARCH_WAITS_MS, undefined, { ref: false })]);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#timer);
    await this.#catchingUp;
    this.#index.close();
  }

  /** The text comes from the log, since the index holds only tokens. */
  #hitAt({ sessionId: id, seq }: Place, phrases: string[][]): TranscriptHit | undefined {
    const session = findSession(this.database, id);
    const project = session && findProject(this.database, session.projectId);
    const [event] = eventsBetween(this.database, id, seq, seq);
    const entry = event && entryOf(event);
    if (!project || !entry) return undefined;
    const place = { session: { id, title: session.title }, projectName: project.name, seq, at: event.at };
    return { ...place, from: entry.from, excerpt: excerptOf(entry.text, phrases) };
  }

  #catchUp(): Promise<void> {
    return (this.#catchingUp ??= this.#indexAll()
      .catch((error: unknown) => logger.error({ err: error }, 'Transcripts could not be indexed'))
      .finally(() => {
        this.#catchingUp = undefined;
        this.#wanted = false;
      }));
  }

  async #indexAll(): Promise<void> {
    const existing = new Set(searchableSessionIds(this.database));
    for (const id of this.#index.progress().keys()) if (!existing.has(id)) this.#index.remove(id);
    while (!this.#closed && this.#index.eraseSome()) await setImmediate();
    // Each once, so that a busy session keeps nobody waiting.
    let tookMs = 0;
    for (const id of Array.from(this.#behind)) {
      for (let more = true; more; ) {
        await (this.#wanted
          ? setImmediate()
          : setTimeout(Math.min(tookMs * REST_PER_BATCH, LONGEST_REST_MS)));
        if (this.#closed) return;
        const began = performance.now();
        more = this.#indexBatch(id);
        tookMs = performance.now() - began;
      }
    }
  }

  /** Gives whether there is more. */
  #indexBatch(id: string): boolean {
    // The database was put back to an earlier state.
    if (this.#index.progressOf(id) > lastSeq(this.database, id)) this.#index.remove(id);
    const { events, more } = pageAfter(this.database, id, this.#index.progressOf(id), BATCH_EVENTS);
    const entries = events.map((event) => ({ seq: event.seq, tokens: tokensOf(entryOf(event)?.text ?? '') }));
    const last = events.at(-1);
    const worded = entries.filter(({ tokens }) => tokens.length > 0);
    if (last) this.#index.add(id, worded, last.seq);
    if (!more) this.#behind.delete(id);
    return more;
  }
}

const MAX_ENTRY_CHARS = 100_000;

/** What can be found of an event: messages, replies with their calls, and the calls' output. */
function entryOf(event: SessionEvent): { from: string; text: string } | undefined {
  const entry = (from: string, text: string): { from: string; text: string } => ({
    from,
    text: cutMiddle(text, MAX_ENTRY_CHARS, '…'),
  });
  switch (event.type) {
    case 'message.delivered':
      return entry(event.author?.name ?? 'Automatic message', event.text);
    case 'model.replied':
      return entry('Agent', event.content.flatMap(textsOf).join('\n'));
    case 'tool.finished':
      return entry(event.name, textOf(event.content));
    default:
      return undefined;
  }
}

function textsOf(block: ReplyBlock): string[] {
  if (isToolCall(block)) return stringsIn(block.input);
  if (isThinking(block)) return [block.thinking];
  return isText(block) ? [block.text] : [];
}

// How text becomes tokens, for the index and for a query alike.

/** These scripts put no spaces between words, so each character is a token and a word is a phrase of them. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}]/gu;
const TOKEN = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
/** A shorter start would match, and have to be merged from, a large part of all words. */
const MIN_PREFIX_CHARS = 3;
const BEFORE_MATCH = 50;
const EXCERPT_CHARS = 240;

function tokensOf(text: string): string[] {
  return text.normalize('NFKC').replaceAll(UNSPACED, ' $& ').match(TOKEN) ?? [];
}

/** The tokens of each word that was typed. */
function phrasesOf(query: string): string[][] {
  const phrases = query.split(/\s+/).map(tokensOf);
  return phrases.filter((tokens) => tokens.length > 0);
}

/** Tokens hold only letters and digits and are quoted, so nothing typed is read as FTS5's syntax. */
function matchExpression(phrases: string[][]): string {
  const isLong = (token = ''): boolean => token.length >= MIN_PREFIX_CHARS;
  return phrases.map((tokens) => `"${tokens.join(' ')}"${isLong(tokens.at(-1)) ? '*' : ''}`).join(' ');
}

/** The text around the first match, in parts that match and parts that do not. */
function excerptOf(text: string, phrases: string[][]): TranscriptHit['excerpt'] {
  const sources = phrases.map((tokens) => tokens.join(String.raw`[^\p{L}\p{N}]{0,20}`));
  const pattern = new RegExp(`(${sources.map((source) => startOfWord(source) + source).join('|')})`, 'iu');
  const flat = text.normalize('NFKC').replaceAll(/\s+/g, ' ');
  const at = Math.max(0, flat.search(pattern));
  const [before, after] = [tailOf(flat.slice(0, at), BEFORE_MATCH), headOf(flat.slice(at), EXCERPT_CHARS)];
  const shown =
    (before.length < at ? '…' : '') + before + after + (at + after.length < flat.length ? '…' : '');
  const parts = shown.split(pattern).map((part, index) => ({ text: part, matches: index % 2 === 1 }));
  return parts.filter((part) => part.text !== '');
}

function startOfWord(source: string): string {
  return /^[a-z\d]/i.test(source) ? String.raw`(?<![a-z\d])` : '';
}

/** Each session's last seq. Oldest first, which is the order to index them in. */
export function logLengths(database: Database): { id: string; seq: number }[] {
  const last = database
    .select({ seq: max(events.seq) })
    .from(events)
    .where(eq(events.sessionId, sessions.id));
  return database
    .select({ id: sessions.id, seq: sql<number>`coalesce(${last}, 0)` })
    .from(sessions)
    .orderBy(asc(sessions.updatedAt))
    .all();
}

function searchableSessionIds(database: Database, visible?: SQL, projectId?: string): string[] {
  const where = and(visible, projectId === undefined ? undefined : eq(sessions.projectId, projectId));
  const query = database.select({ id: sessions.id }).from(sessions).where(where);
  return query.all().map(({ id }) => id);
}
