import { expect, test } from 'vitest';
import { SecretMask } from '@/server/secrets/mask';
import { LogMask } from './log-mask';

const MASK = '[masked secret: KEY]';

function masked(payload, secret) {
  const mask = new LogMask();
  mask.secrets = () => new SecretMask(new Map([['KEY', secret]]));
  return mask.event('main', payload);
}

const person = { id: 'ann', name: 'Ann' };

test.each([
  (text) => ({ type: 'command.answered', text, output: { kind: 'unknown', text } }),
  (text) => ({
    type: 'approval.answered',
    answer: { decision: 'deny', reason: text, answers: [text] },
    person,
  }),
  (text) => ({
    type: 'approval.requested',
    request: { kind: 'network', parts: [{ text: '', reason: text }] },
  }),
  (text) => ({
    type: 'history.reset',
    reason: 'summarised',
    content: [{ type: 'text', text }],
    summary: { text },
  }),
  (text) => ({ type: 'summary.requested', focus: text }),
  (text) => ({ type: 'job.started', command: text, description: text }),
  (text) => ({ type: 'plan.edited', text, person }),
  (text) => ({ type: 'plan.commented', text, person }),
  (text) => ({ type: 'plan.reviewed', comment: text, person }),
  (text) => ({ type: 'todos.updated', todos: [{ content: text, status: 'pending' }] }),
  (text) => ({ type: 'agent.started', profile: { description: text, instructions: text } }),
  (text) => ({ type: 'checkpoint.lost', reason: text }),
  (text) => ({ type: 'model.retrying', reason: text }),
  (text) => ({ type: 'status.noted', text }),
  (text) => ({ type: 'tool.started', judged: { input: { path: text, source: { type: text } } } }),
  (text) => ({ type: 'hook.exported', variables: { path: text } }),
  (text) => ({ type: 'turn.started', addedLater: { text } }),
])('the text of event %# is masked', (eventWith) => {
  expect(masked(eventWith('Use marmalade.'), 'marmalade')).toEqual(eventWith(`Use ${MASK}.`));
});

test.each([
  { type: 'model.replied', stopReason: 'interrupted', content: [{ type: 'text', text: 'interrupted' }] },
  { type: 'turn.ended', outcome: 'interrupted', messageIds: ['interrupted'] },
  { type: 'agent.configured', system: '', tools: [{ name: 'A', description: 'interrupted' }] },
  { type: 'approval.requested', request: { kind: 'tool', input: { command: 'interrupted' } } },
  {
    type: 'tool.finished',
    cwd: '/workspace/interrupted',
    seen: { path: 'interrupted' },
    content: [{ type: 'image', source: { type: 'base64', data: 'interrupted' } }],
  },
])('what Berth looks up, compares or sends back stays in $type', (payload) => {
  expect(masked(payload, 'interrupted')).toEqual(payload);
});
