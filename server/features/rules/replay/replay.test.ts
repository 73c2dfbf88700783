import { expect, test } from 'vitest';
import { NO_RULES } from '@/lib/protocol/permissions';
import { replay } from './replay';

const allowed = { outcome: 'allow', by: 'person', mode: 'default' };
const connection = (host, decision = allowed) => ({ type: 'network.decided', host, port: 443, decision });

function changesOf(rules, payloads, switches = {}, layers = {}) {
  const session = { id: 's', title: null, isVisible: true, readOnly: false, offline: false, ...switches };
  const events = payloads.map((payload, index) => ({ seq: index + 1, at: '2030', ...payload }));
  const proposal = { layer: 'project', rules: { ...NO_RULES, ...rules } };
  return replay(proposal, [{ layers, sessions: [session] }], () => events).changes;
}

test('a connection is judged by its host', () => {
  const events = [connection('a.example.com'), connection('example.org')];
  expect(changesOf({ allow: ['WebFetch(domain:*.example.com)'] }, events)).toMatchObject([
    { from: 'ask', to: 'allow', calls: [{ subject: 'a.example.com:443', tool: undefined }] },
  ]);
});

test('no rule changes what was refused while the network was off', () => {
  const refused = connection('example.com', { outcome: 'deny', by: 'mode', mode: 'default' });
  const turn = (offline) => ({ type: 'stance.changed', mode: 'default', readOnly: false, offline });
  const events = [refused, turn(false), connection('example.com'), turn(true), refused];
  expect(changesOf({ allow: ['WebFetch'] }, events, { offline: true })).toMatchObject([
    { count: 1, calls: [{ seq: 3 }] },
  ]);
});

test('every change is counted, and the newest thousand are listed', () => {
  const events = Array.from({ length: 2500 }, () => connection('example.com'));
  const [{ count, calls }] = changesOf({ deny: ['WebFetch'] }, events);
  expect([count, calls.length, calls[0].seq, calls[999].seq]).toEqual([2500, 1000, 2500, 1501]);
});

test('a new rule counts where it allows one of the places that a link stands for, and an old rule the other', () => {
  const links = { '/workspace/link': '/workspace/real' };
  const judged = { tool: 'Edit', input: { file_path: 'link' }, cwd: '/workspace', links };
  const edit = { type: 'tool.started', name: 'Edit', paths: [], decision: allowed, judged };
  const layers = { organisation: { ...NO_RULES, allow: ['Edit(/link)'] } };
  expect(changesOf({ allow: ['Edit(/real)'] }, [edit], {}, layers)).toMatchObject([
    { from: 'ask', to: 'allow' },
  ]);
});
