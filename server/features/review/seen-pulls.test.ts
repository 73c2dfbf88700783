import { expect, test } from 'vitest';
import { changeOf, seenIn } from './seen-pulls';

const pull = (number, commit, draft = false) => ({ number, draft, head: { commit: commit.repeat(40) } });

test('a new pull request, a push and the end of a draft call for a review, and nothing else does', () => {
  const seen = seenIn([pull(1, 'a'), pull(2, 'b', true)]);
  const later = [
    pull(3, 'c'),
    pull(1, 'c'),
    pull(2, 'b'),
    pull(1, 'a'),
    pull(2, 'b', true),
    pull(1, 'a', true),
  ];
  expect(later.map((one) => changeOf(seen, one))).toEqual([
    'opened',
    'synchronize',
    'ready_for_review',
    undefined,
    undefined,
    undefined,
  ]);
});

test('an old pull request is not new when it moves up into a full list', () => {
  const newest = Array.from({ length: 100 }, (_, at) => pull(500 - at, 'a'));
  expect(changeOf(seenIn(newest), pull(7, 'b'))).toBeUndefined();
  expect(changeOf(seenIn(newest.slice(1)), pull(7, 'b'))).toBe('opened');
});
