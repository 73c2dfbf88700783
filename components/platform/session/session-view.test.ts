import { expect, it } from 'vitest';
import { parseFrame } from '@/components/platform/frame-socket';
import { agentEditIn, filesChangeIn, sessionFrame } from './session-frames';
import { applyFrame, UNOPENED, whyQueued } from './session-view';

const SENT_AT = Date.parse('2030-01-01T00:00:00Z');
const frame = (fields: object) => parseFrame(sessionFrame, JSON.stringify(fields));
const event = (seq: number, payload: object) =>
  frame({ seq, version: 1, at: new Date(SENT_AT).toISOString(), agentId: 'main', ...payload });
const retrying = event(1, {
  type: 'model.retrying',
  attempt: 1,
  maxAttempts: 6,
  delayMs: 8000,
  reason: 'Busy',
});
const finished = (name: string, details?: object) =>
  event(1, { type: 'tool.finished', callId: 'a', name, content: [], isError: false, details });
const edited = (path: string) => {
  const hunks = [{ oldStart: 4, newStart: 4, lines: [' a', '+b'] }];
  return finished('Edit', {
    kind: 'diff',
    path,
    created: false,
    added: 1,
    removed: 0,
    truncated: false,
    hunks,
  });
};

it('counts a live retry down by its own clock, and a missed one from when it happened', () => {
  const later = SENT_AT + 5000;
  expect(applyFrame({ ...UNOPENED, connection: 'live' }, retrying, later).retryAt).toBe(later + 8000);
  expect(applyFrame(UNOPENED, retrying, later).retryAt).toBe(SENT_AT + 8000);
});

it('lets a repeated event change nothing, not even the reply in progress', () => {
  const delta = frame({ type: 'reply.delta', agentId: 'main', index: 0, kind: 'text', text: 'Hi' });
  const view = applyFrame(applyFrame(UNOPENED, retrying, 0), delta, 0);
  expect(applyFrame(view, retrying, 0)).toBe(view);
});

it('passes over frames that it cannot read, but not over their seq', () => {
  expect(parseFrame(sessionFrame, '{')).toBeUndefined();
  expect(frame({ type: 'from.the.future' })).toBeUndefined();
  expect(applyFrame(UNOPENED, event(7, { type: 'from.the.future' }), 0).transcript.lastSeq).toBe(7);
});

it('reports edits inside the workspace by relative path, and any file after a command', () => {
  const watched = frame({ type: 'files.changed', paths: ['src/a.ts', 'b.ts'], all: false });
  expect(agentEditIn(edited('/workspace/src/a.ts'))).toEqual({ path: 'src/a.ts', line: 5 });
  expect(filesChangeIn([edited('/workspace/src/a.ts'), edited('/workspace2/c.ts'), watched])).toEqual({
    paths: ['src/a.ts', 'b.ts'],
    all: false,
  });
  expect(filesChangeIn([finished('Bash')])).toEqual({ paths: [], all: true });
});

it('says what a queued message waits for', () => {
  const why = (status: string, agentId?: string) =>
    whyQueued({
      ...UNOPENED,
      state: { status, pending: agentId ? [{ agentId, request: { kind: 'tool' } }] : [] },
    });
  expect([why('running'), why('waiting', 'main'), why('waiting', 'ann'), why('idle')]).toEqual([
    'Queued',
    'Queued until the agent has its answer',
    'Queued',
    'Goes with your next message',
  ]);
});
