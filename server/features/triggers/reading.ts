// Finds the labels and mentions on an issue or a pull request, as the forge has them now.
import type { TriggerOptions } from '@/lib/protocol/triggers';
import { cutMiddle, headOf } from '@/lib/text/cut';
import type { Comment, ForgeClient, ForgeUser, Issue } from '@/server/features/forge';
import { mentions } from './mentions';
import type { NewDelivery } from './queries';

/** A forge may touch a comment just after storing it, as for its attachments. */
const SAME_MOMENT_MS = 2000;
export const TEXT_CHARS = 12_000;

export interface Wanted extends TriggerOptions {
  projectId: string;
  apiUrl: string;
  since: string;
  /** How the addresses of this server's sessions begin. */
  sessionsUrl: string;
}

type Deed = Pick<NewDelivery, 'cause' | 'key'> & Partial<NewDelivery> & { at: string; by: ForgeUser };
type Client = Pick<ForgeClient, 'labelsAdded' | 'comments' | 'reviews' | 'threads'>;

export const sameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

/** Oldest first. */
export async function readDeliveries(client: Client, issue: Issue, wanted: Wanted): Promise<NewDelivery[]> {
  const { kind, number, title, url } = issue;
  const deeds = [...(await mentionsOn(client, issue, wanted)), ...(await labelsOn(client, issue, wanted))];
  return deeds
    .filter(({ at }) => Date.parse(at) >= Date.parse(wanted.since))
    .sort((one, other) => Date.parse(one.at) - Date.parse(other.at))
    .map(({ by, key, ...deed }) => ({
      projectId: wanted.projectId,
      apiUrl: wanted.apiUrl,
      key: `${kind}/${number}/${key}`,
      kind,
      number,
      title: headOf(title, 200),
      url,
      forgeUserId: by.id,
      login: by.login,
      status: 'received',
      ...deed,
    }));
}

/** Only the last time that it was added counts, and only while the issue has it. */
async function labelsOn(client: Client, issue: Issue, { label }: Wanted): Promise<Deed[]> {
  if (issue.kind !== 'issue' || !issue.labels.some((name) => sameName(name, label))) return [];
  const added = (await client.labelsAdded(issue)).findLast((one) => sameName(one.label, label));
  return added ? [{ cause: 'label', key: `label/${added.id}`, at: added.createdAt, by: added.actor }] : [];
}

async function mentionsOn(client: Client, issue: Issue, { mention, sessionsUrl }: Wanted): Promise<Deed[]> {
  if (!mention) return [];
  const isPull = issue.kind === 'pull';
  const comments = await client.comments(issue);
  const reviews = isPull ? await client.reviews(issue.number) : [];
  const threads = isPull ? await client.threads(issue.number) : [];

  /** Others than its author can edit a text, and no forge says who did. So an edited one is not taken as theirs. */
  function deedOf(key: string, written: Issue | Comment, alsoWrittenAt: string[] = []): Deed {
    const { body, author, url, createdAt, updatedAt } = written;
    const isAsWritten = [createdAt, ...alsoWrittenAt].some(
      (at) => Math.abs(Date.parse(at) - Date.parse(updatedAt)) <= SAME_MOMENT_MS,
    );
    const text = isAsWritten ? cutMiddle(body, TEXT_CHARS) : null;
    return { cause: 'mention', key, at: createdAt, by: author, url, text };
  }
  const asks = ({ own, body }: Comment): boolean => !own && mentions(body, mention);
  /** For a description, whose edits may not show: one that was read without a mention never counts. */
  const asFirstRead = (deed: Deed, counts: boolean): Deed =>
    counts ? deed : { ...deed, status: 'old', text: null };
  /** A review's comments are written first, and change when it is submitted. */
  const submittedAt = ({ author }: Comment): string[] =>
    reviews.flatMap((review) => (review.author.id === author.id ? [review.createdAt, review.updatedAt] : []));

  // A description that Berth wrote has no mark.
  const isBerths = isPull && issue.body.includes(sessionsUrl);
  return [
    asFirstRead(deedOf('description', issue), !isBerths && mentions(issue.body, mention)),
    ...comments.filter(asks).map((comment) => deedOf(`comment/${comment.id}`, comment)),
    // No forge shows whether a review's own text was edited.
    ...reviews.filter(asks).map((review) => ({ ...deedOf(`review/${review.id}`, review), text: null })),
    ...threads.flatMap(({ id: threadId, comments: said }) =>
      said
        .filter(asks)
        .map((comment) => ({ ...deedOf(`thread/${comment.id}`, comment, submittedAt(comment)), threadId })),
    ),
  ];
}
