import { expect, test } from 'vitest';
import type { Comment, Issue, Review, Thread } from '@/server/features/forge';
import { mentions } from './mentions';
import { readDeliveries } from './reading';

test.each([
  ['@berth', true],
  ['Please look, @Berth.', true],
  ['(@berth) and `code`', true],
  ['> quoted\r\n\r\n@berth: go', true],
  ['```sh\nls\n```\n@berth', true],
  ['```ls``` then\n@berth', true],
  ['@berthold, @berth-bot, @berth/admins, @berth.dev', false],
  ['ada@berth or https://example.com/@berth', false],
  ['> @berth fix this\n\nI would not.', false],
  ['Write `@berth` to start it', false],
  ['````\n```\n@berth\n````', false],
  ['<!-- Mention\n@berth for help -->', false],
])('%j addresses Berth: %s', (text, expected) => {
  expect(mentions(text, '@berth')).toBe(expected);
});

const at = (minute: number): string => new Date(Date.UTC(2030, 0, 1, 0, minute)).toISOString();
const author = { id: '1', login: 'developer' };
const written = (minute: number, edited = minute) => ({
  author,
  url: '',
  createdAt: at(minute),
  updatedAt: at(edited),
});
const comment = (id: string, minute: number, edited = minute): Comment => ({
  id,
  body: '@berth',
  own: false,
  ...written(minute, edited),
});

async function read(
  body: string,
  comments: Comment[],
  reviews: Review[] = [],
  threads: Thread[] = [],
): Promise<string[]> {
  const pull: Issue = { kind: 'pull', number: 7, title: '', state: 'open', labels: [], body, ...written(10) };
  const client = {
    labelsAdded: async () => [],
    comments: async () => comments,
    reviews: async () => reviews,
    threads: async () => threads,
  };
  const wanted = {
    projectId: '',
    apiUrl: '',
    label: '',
    mention: '@berth',
    since: at(10),
    sessionsUrl: 'https://berth.test/sessions/',
  };
  return (await readDeliveries(client, pull, wanted)).map(
    ({ key, status, text }) => `${key} ${status === 'received' && !text ? 'edited' : status}`,
  );
}

test("a mention counts unless it is old, Berth's own or edited, which submitting a review does not make it", async () => {
  const comments = [
    comment('old', 9),
    comment('new', 11),
    { ...comment('own', 12), own: true },
    comment('changed', 13, 20),
  ];
  const review: Review = { ...comment('review', 20), verdict: 'commented' };
  const thread = {
    id: 'a',
    resolved: false,
    comments: [comment('pending', 14, 20), comment('changed', 15, 30)],
  };
  expect(await read('@berth', comments, [review], [thread])).toEqual([
    'pull/7/description received',
    'pull/7/comment/new received',
    'pull/7/comment/changed edited',
    'pull/7/thread/pending received',
    'pull/7/thread/changed edited',
    'pull/7/review/review edited',
  ]);
});

test('the description of a pull request that a session opened starts nothing', async () => {
  expect(await read('@berth\n\nFrom [a session](https://berth.test/sessions/1).', [])).toEqual([
    'pull/7/description old',
  ]);
});
