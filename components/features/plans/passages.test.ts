import { expect, test } from 'vitest';
import { passagesOf } from './passages';

test('each step of a list is a passage with its own number, and a code block stays whole', () => {
  const plan = '# Goal\n\n1. One\n   - detail\n1. Two\n\n```sh\n- a\n\n- b\n```\n\n[//]: # (unseen)';
  expect(passagesOf(plan)).toEqual([
    { first: 1, last: 1, text: '# Goal' },
    { first: 3, last: 4, text: '1. One\n   - detail' },
    { first: 5, last: 5, text: '2. Two' },
    { first: 7, last: 11, text: '```sh\n- a\n\n- b\n```' },
    { first: 13, last: 13, text: '[//]: # (unseen)', literal: true },
  ]);
});
