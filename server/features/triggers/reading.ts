// Finds the labels and mentions on an issue or a pull request, as the forge has them now.
import type { TriggerOptions } from '@/lib/protocol/triggers';
import { headOf } from '@/lib/text/cut';
import type { Comment, ForgeClient, ForgeUser, Issue } from '@/server/features/forge';
import { mentions } from './mentions';
import type { NewDelivery } from './queries';

/** A forge may touch a comment just after storing it, as for its attachments. */
const SAME_MOMENT_MS = 2000;
const EDITED =
  'The comment was edited before Berth read it, which others than its author can do. Write a new one.';

export interface Wanted extends TriggerOptions {
  projectId: string;
  since: string;
  /** How the addresses of this server's sessions begin. */
  sessionsUrl: string;
}

type Deed = Pick<NewDelivery, 'cause' | 'key'> & Partial<NewDelivery> & { at: string; by: ForgeUser };
type Client = Pick<ForgeClient, 'labelsAdded' | 'comments' | 'reviews' | 'threads'>;

const sameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

/** Oldest first. */
export async function readDeliveries(client: Client, issue: Issue, wanted: Wanted): Promise<NewDelivery[]> {
  const { kind, number, title, url } = issue;
  const deeds = [...(await mentionsOn(client, issue, wanted)), ...(await labelsOn(client, issue, wanted))];
  return deeds
    .filter(({ at }) => Date.parse(at) >= Date.parse(wanted.since))
    .sort((one, other) => Date.parse(one.at) - Date.parse(other.at))
    .map(({ by, key, ...deed }) => ({
      projectId: wanted.projectId,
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

  function deedOf(place: string, comment: Comment, threadId?: string): Deed[] {
    const { id, own, body, author, url, createdAt, updatedAt } = comment;
    if (own || !mentions(body, mention)) return [];
    // A review's comments are written first, and change when it is submitted.
    const submitted = reviews.filter((review) => place !== 'comment' && review.author.id === author.id);
    const moments = [createdAt, ...submitted.flatMap((review) => [review.createdAt, review.updatedAt])];
    const isAsWritten = moments.some(
      (at) => Math.abs(Date.parse(at) - Date.parse(updatedAt)) <= SAME_MOMENT_MS,
    );
    const outcome = isAsWritten ? { text: body } : { status: 'refused' as const, detail: EDITED };
    return [
      { cause: 'mention', key: `${place}/${id}`, at: createdAt, by: author, url, threadId, ...outcome },
    ];
  }

  // No forge says who edited a description, so it counts as it was first read. One that Berth wrote has no mark.
  const asks = mentions(issue.body, mention) && !(isPull && issue.body.includes(sessionsUrl));
  return [
    {
      cause: 'mention',
      key: 'description',
      at: issue.createdAt,
      by: issue.author,
      ...(asks ? { text: issue.body } : { status: 'old' }),
    },
    ...comments.flatMap((comment) => deedOf('comment', comment)),
    ...reviews.flatMap((review) => deedOf('review', review)),
    ...threads.flatMap((thread) =>
      thread.comments.flatMap((comment) => deedOf('thread', comment, thread.id)),
    ),
  ];
}
