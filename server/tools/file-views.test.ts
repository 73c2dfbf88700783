import { expect, test } from 'vitest';
import { foldAgent } from '@/server/agent/state';
import { EVERYTHING, leftOut } from './file-views';

const seen = (unseen, more = {}) => ({ path: '/a', hash: 'one', unseen, ...more });
const result = (callId, file) => [
  {
    type: 'model.replied',
    content: [{ type: 'tool_use', id: callId, name: 'Read', input: {} }],
    usage: {},
    stopReason: 'tool_use',
  },
  { type: 'tool.finished', callId, content: [], isError: false, seen: file },
];
const trim = (callId) => ({ type: 'history.reset', reason: 'trimmed', results: [{ callId, text: 'cut' }] });
const unseenAfter = (events, reply = []) =>
  foldAgent(
    '/',
    events.flat().map((event, seq) => ({ ...event, seq })),
  ).views.unseen('/a', reply);

const head = result('head', seen(leftOut(1, 20, 26, [])));
const tail = result('tail', seen(leftOut(21, 6, 26, [])));
const rest = [{ first: 21, last: 26 }];

test('parts of one version add up, and parts of two do not', () => {
  expect(unseenAfter([head, tail])).toEqual([]);
  expect(unseenAfter([tail, result('head', seen(rest, { hash: 'two' }))])).toEqual(rest);
});

test('a result that compaction shortened or summarised no longer counts', () => {
  expect(unseenAfter([head, tail, trim('tail')])).toEqual(rest);
  const summary = { type: 'history.reset', reason: 'summarised', content: [{ type: 'text', text: 'Read.' }] };
  expect(unseenAfter([head, tail, summary])).toEqual([EVERYTHING]);
});

test('an edited file stays in view only as long as the reads before the edit do', () => {
  const edit = result('edit', seen([], { hash: 'two', edited: true }));
  expect(unseenAfter([head, tail, edit])).toEqual([]);
  expect(unseenAfter([head, tail, edit, trim('head')])).toEqual([EVERYTHING]);
});

test('a reply cannot complete a view with a read whose result it has not seen', () => {
  expect(unseenAfter([head, tail], ['tail', 'write'])).toEqual(rest);
});

test('a mention shows only its lines', () => {
  const message = { type: 'message.delivered', text: '@a#L1-20', mentions: [{ seen: seen(rest) }] };
  expect(unseenAfter([message])).toEqual(rest);
});

test('a result that does not say what it left out, as those of 0.1.0, shows nothing', () => {
  expect(unseenAfter([result('old', seen(undefined))])).toEqual([EVERYTHING]);
});
