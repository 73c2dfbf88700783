// The real loop and log in the test's own process, with no server and no sandbox, and tools that need none.
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { coreReminders } from '@/server/agent/reminders';
import { applyEvent, foldAgent } from '@/server/agent/state';
import { openDatabase } from '@/server/db/database';
import { insertSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { Waits } from '@/server/log/waits';
import { Gate } from '@/server/permissions/gate';
import { compileRules } from '@/server/permissions/rules/compile';
import { AgentRunner } from '@/server/session/agent-runner';
import { todoWrite } from '@/server/tools/conversation-tools';
import { modelFor } from './providers';
import { until } from './until';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const echo = {
  name: 'Echo',
  description: 'Returns its input.',
  input: z.object({ text: z.string(), times: z.number().default(1), fail: z.boolean().optional() }),
  readOnly: true,
  touches: () => ({ reaches: 'session' }),
  run: async ({ text, times, fail }) => ({ content: text.repeat(times), isError: fail }),
};
export const picture = {
  name: 'Picture',
  description: 'Returns images.',
  input: z.object({ count: z.number() }),
  readOnly: true,
  touches: () => ({ reaches: 'session' }),
  run: async ({ count }) => ({
    content: Array(count).fill({
      type: 'image',
      source: { type: 'base64', media_type: 'image/png', data: PIXEL },
    }),
  }),
};

export const database = openDatabase();
// These sessions have no project and no owner.
database.$client.pragma('foreign_keys = OFF');

export function bareSession(scripted, firstModel = modelFor(scripted)) {
  const id = randomBytes(8).toString('hex');
  const names = { projectId: id, ownerId: id, ref: 'main', branch: id, sandboxId: id };
  const row = insertSession(database, { id, ...names, mode: 'sandbox', createdAt: '', updatedAt: '' });
  const live = foldAgent('/workspace', []);
  const session = {
    id,
    row,
    live,
    /** Starts over from the database, as a new server does. */
    async boot({ tools = [echo, picture, todoWrite], model = firstModel } = {}) {
      await session.runner?.close();
      session.model = model;
      session.log = new SessionLog(database, row);
      session.log.subscribe((frame) => 'seq' in frame && applyEvent(live, frame));
      session.runner = new AgentRunner(session.log, {
        id: 'main',
        root: '/workspace',
        sandbox: { hold: () => () => {} },
        contributions: [{ tools: () => tools, reminders: coreReminders, prompt: () => 'Help.' }],
        model: () => session.model,
        allowsStep: () => true,
        gate: new Gate({
          agentId: 'main',
          log: session.log,
          waits: new Waits(database, session.log),
          policy: () => ({ mode: 'sandbox', readOnly: false, offline: false }),
          rules: async () => compileRules({}),
          onRulesChange: () => () => {},
        }),
      });
      session.runner.wake();
      return session;
    },
    send(text = '') {
      const messageId = String(session.log.seq);
      session.log.append('main', [{ type: 'message.queued', messageId, text: `${id} ${text}` }]);
      session.runner.wake();
    },
    async turn(steps) {
      scripted.script(id, steps);
      session.send();
      await session.settled();
      return JSON.stringify(scripted.requestsFor(id).at(-1).body.messages);
    },
    events: (type) => session.log.eventsOf('main').filter((event) => event.type === type),
    /** Sends a message, and gives how its turn ended. */
    async attempt() {
      session.send();
      await session.settled();
      const { outcome, error } = session.events('turn.ended').at(-1);
      return error ? `${error.code}: ${error.message}` : outcome;
    },
    settled: () => until('the turn to end', () => !live.turn && live.inbox.length === 0),
  };
  return session.boot();
}
