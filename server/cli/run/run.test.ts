import { expect, test } from 'vitest';
import { Refusals } from './run';

const bash = (type, command, description) => ({
  type,
  name: 'Bash',
  paths: [],
  judged: { input: { command, description } },
});
const host = (outcome) => ({ type: 'network.decided', host: 'registry.example', decision: { outcome } });
const result = (isError) => ({ type: 'tool.finished', isError });

test.each([
  ['a call that only another followed', [bash('tool.refused', 'make'), bash('tool.started', 'ls')], 1],
  [
    'a call that ran later',
    [bash('tool.refused', 'make', 'Build'), bash('tool.started', 'make', 'Again')],
    0,
  ],
  ['a host without which the command failed', [host('deny'), result(true)], 1],
  ['a host that the command did without', [host('deny'), result(false), result(true)], 0],
  ['a host that was allowed later', [host('deny'), result(true), host('allow'), result(false)], 0],
])('what stays refused, after %s', (_name, events, count) => {
  const refusals = new Refusals();
  for (const event of events) refusals.take({ agentId: 'main', ...event });
  expect(refusals.count).toBe(count);
});
