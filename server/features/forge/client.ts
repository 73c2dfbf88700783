// The one way to a forge. All that is posted passes the secret scanner here, loses its quick actions and gains its mark.
import { toMarkdown } from 'mdast-util-to-markdown';
import { z } from 'zod';
import { FORGES, type ForgeKind } from '@/lib/protocol/forge';
import { cutMiddle, headOf } from '@/lib/text/cut';
import type { Core } from '@/server/feature';
import { Refusal } from '@/server/platform/refusal';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { redactorFor, scannerFor } from '@/server/secrets/scanner';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import { type Adapter, payloadIn, type Placed, ReviewPending } from './adapters/adapter';
import { gitea } from './adapters/gitea';
import { github } from './adapters/github';
import { gitlab } from './adapters/gitlab';
import { Api, parseJson } from './api';
import { ForgeError } from './errors';
import { Marks } from './marks';
import { place } from './patches';
import type {
  AccountClient,
  Comment,
  Forge,
  ForgeClient,
  ForgeEvent,
  ForgeLogin,
  InlineComment,
  Target,
} from './types';

const ADAPTERS: Record<ForgeKind, Adapter> = { github, gitlab, gitea };

/** GitHub takes 65,536. */
const MAX_TEXT_CHARS = 64_000;
const MAX_TITLE_CHARS = 240;
const MAX_STATUS_CHARS = 140;
const LOG_BYTES = 64 * 1024;

/** By API and token. */
const accountIds = new Map<string, string>();

export type ClientServices = SecretStores & Pick<Core, 'projects'>;

export function accountClient(outbound: Outbound, login: ForgeLogin): AccountClient {
  return ADAPTERS[login.kind].account(new Api(outbound, login));
}

/** GitLab would run a line such as "/merge" with the token's rights. It drops carriage returns before it looks. */
export function withoutQuickActions(text: string): string {
  return text.replaceAll('\r', '').replaceAll(/(?<=^|\n)( {0,3})\/(?=\w+(\s|$))/g, '$1\\/');
}

function listed({ path, line, startLine = line, side, body }: InlineComment): string {
  const value = `${path.replaceAll(/\p{Cc}/gu, ' ')}:${startLine < line ? `${startLine}-` : ''}${line}`;
  return `${toMarkdown({ type: 'inlineCode', value }).trimEnd()}${side === 'old' ? ' (removed)' : ''} ${body}`;
}

export function forgeClient(services: ClientServices, projectId: string, forge: Forge): ForgeClient {
  // It also lets through the host of a git URL that an admin gave.
  const { outbound } = services.projects.mirrorOf(projectId).upstream;
  const adapter = ADAPTERS[forge.kind].repository(new Api(outbound, forge), forge.repository);
  const marks = new Marks(services.vault.derive(`forge marks of ${projectId}`), forge.kind);
  const onPull = (number: number): Target => ({ kind: 'pull', number });

  /** For texts that leave together, where one may show that a word in another is secret. */
  async function redacting(texts: string[]): Promise<(text: string) => string> {
    const redactor = redactorFor(services, projectId);
    if (forge.token) redactor.addWhole(forge.token);
    await redactor.learn(texts.join('\n'));
    return (text) => redactor.redact(text);
  }
  const redacted = async (text: string): Promise<string> => (await redacting([text]))(text);

  /** People write in titles and descriptions too, and their "password: optional" is left as it is. */
  async function scanned(text: string): Promise<string> {
    const hasToken = forge.token && text.includes(forge.token);
    return hasToken || (await scannerFor(services, projectId).find(text)).length > 0 ? redacted(text) : text;
  }

  /** After the scanner, which would not know half a secret. */
  function fitted(text: string): string {
    const short = cutMiddle(text.replaceAll('\0', ''), MAX_TEXT_CHARS);
    return forge.kind === 'gitlab' ? withoutQuickActions(short) : short;
  }
  const titleOf = async (title: string): Promise<string> => headOf(await scanned(title), MAX_TITLE_CHARS);
  const marked = (target: Target, authorId: string | undefined, text: string, key?: string): string =>
    marks.add(target, authorId, fitted(text).trimEnd(), key);

  const account = `${forge.apiUrl} ${forge.token}`;
  /** An app's token, or one without the scope, may not ask whose it is. Its first comment then tells. */
  async function ownId(): Promise<string | undefined> {
    try {
      if (!accountIds.has(account))
        accountIds.set(account, (await accountClient(outbound, forge).currentUser()).id);
    } catch (error) {
      if (!(error instanceof ForgeError) || error.temporary) throw error;
    }
    return accountIds.get(account);
  }

  async function post(
    target: Target,
    text: string,
    key: string | undefined,
    send: (body: string) => Promise<Comment>,
  ): Promise<Comment> {
    const posted = await send(marked(target, await ownId(), await redacted(text), key));
    accountIds.set(account, posted.author.id);
    return marks.read(target, posted);
  }

  const client: ForgeClient = {
    ...adapter,
    forge,

    openPull: async (pull) =>
      adapter.openPull({
        ...pull,
        title: await titleOf(pull.title),
        description: fitted(await scanned(pull.description)),
      }),
    editPull: async (number, { title, description }) =>
      adapter.editPull(number, {
        title: title && (await titleOf(title)),
        description: description && fitted(await scanned(description)),
      }),
    // Forges go by whole seconds.
    changedSince: (time) => adapter.changedSince(new Date(time).toISOString().replace(/\.\d+/, '')),
    async addLabels(target, labels) {
      if (labels.length > 0) await adapter.addLabels(target, await Promise.all(labels.map(scanned)));
    },

    async comments(target, since) {
      const from = since ? Math.floor(Date.parse(since) / 1000) * 1000 : 0;
      const all = await adapter.comments(target);
      return all
        .filter(({ updatedAt }) => Date.parse(updatedAt) >= from)
        .map((one) => marks.read(target, one));
    },
    comment: (target, text, key) => post(target, text, key, (body) => adapter.comment(target, body)),
    async editComment(target, id, text, key) {
      const { author } = (await client.comments(target)).find((one) => one.id === id && one.own) ?? {};
      if (!author)
        throw new ForgeError(
          'not-found',
          `${FORGES[forge.kind].name} has no comment ${id} of Berth's there.`,
        );
      return marks.read(
        target,
        await adapter.editComment(target, id, marked(target, author.id, await redacted(text), key)),
      );
    },

    async reviews(number) {
      // A reply or a lone inline comment comes wrapped in a review that says nothing.
      const said = (await adapter.reviews(number)).filter(
        ({ verdict, body }) => body || verdict !== 'commented',
      );
      return said.map((one) => marks.read(onPull(number), one));
    },
    async threads(number) {
      const read = (one: Comment): Comment => marks.read(onPull(number), one);
      return (await adapter.threads(number)).map((thread) => ({
        ...thread,
        comments: thread.comments.map(read),
      }));
    },
    async postReview(number, { commit, body, comments, key }) {
      const target = onPull(number);
      const redact = await redacting([body, ...comments.map((one) => one.body)]);
      const files = comments.length > 0 ? await adapter.files(number) : [];
      const authorId = await ownId();
      const inline = new Map<InlineComment, Placed>();
      for (const one of comments) {
        const placed = place(one, files);
        if (placed) inline.set(one, { ...placed, body: marked(target, authorId, redact(one.body)) });
      }
      const bodyWith = (refused: Placed[]): string => {
        const rest = comments.filter((one) => {
          const placed = inline.get(one);
          return !placed || refused.includes(placed);
        });
        return marked(target, authorId, redact([body, ...rest.map(listed)].join('\n\n')), key);
      };
      const placed = [...inline.values()];
      try {
        return await adapter.postReview(number, { commit, comments: placed, body: bodyWith });
      } catch (error) {
        if (!(error instanceof ReviewPending)) throw error;
        return (await adapter.comment(target, bodyWith(placed))).url;
      }
    },
    async reply(number, threadId, text, key) {
      const target = onPull(number);
      try {
        return await post(target, text, key, (body) => adapter.reply(number, threadId, body));
      } catch (error) {
        if (!(error instanceof ReviewPending)) throw error;
        const first = (await adapter.threads(number)).find(({ id }) => id === threadId)?.comments[0];
        return client.comment(target, first ? `In reply to ${first.url}:\n\n${text}` : text, key);
      }
    },
    async findPosted(target, key) {
      const among = (comments: Comment[]): Comment | undefined => comments.find((one) => one.key === key);
      const plain = among(await client.comments(target));
      if (plain || target.kind === 'issue') return plain;
      const review = among(await client.reviews(target.number));
      return review ?? among((await client.threads(target.number)).flatMap((thread) => thread.comments));
    },

    checkLog: (check, maxBytes = LOG_BYTES) => adapter.checkLog(check, maxBytes),
    async setStatus(commit, status) {
      // GitHub refuses a character of four bytes here.
      const line = (await redacted(status.description)).replaceAll(/[\p{Cc}\u{10000}-\u{10FFFF}]+/gu, ' ');
      await adapter.setStatus(commit, {
        ...status,
        name: await scanned(status.name),
        description: headOf(line, MAX_STATUS_CHARS),
      });
    },
  };
  return client;
}

export function isSignedBy(kind: ForgeKind, secret: string, body: Buffer, headers: Headers): boolean {
  return secret !== '' && ADAPTERS[kind].isSigned(secret, body, headers);
}

export function readEvent(kind: ForgeKind, body: Buffer, headers: Headers): ForgeEvent {
  const payload = parseJson(payloadIn(body));
  try {
    const event = ADAPTERS[kind].event(payload, headers);
    return { ...event, name: headOf(event.name, 100) };
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const fault =
      payload === undefined
        ? 'it is not JSON'
        : `${error.issues[0]?.path.join('.') || 'its body'} does not fit`;
    throw new Refusal(400, 'invalid_request', `This is no event of ${FORGES[kind].name}'s: ${fault}.`);
  }
}
