// The main job with a real model. What is asserted is Berth's part; how the model did is only reported.
import { writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { AccountPages } from '@/e2e/browser/pages/accounts';
import { ChatPane } from '@/e2e/browser/pages/chat';
import { ProjectPages } from '@/e2e/browser/pages/projects';
import { JOB } from '@/e2e/demo/job-script';
import { sampleFiles } from '@/e2e/demo/sample-project';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { ADMIN, expect, browserTest as test } from '@/e2e/support/fixtures';
import { createRepository } from '@/e2e/support/repository';
import { isToolCall } from '@/lib/protocol/content';
import { type EventOf, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { Progress } from '@/server/cli/client/progress';
import { gaveUp, NOBODY_ANSWERS } from '@/server/cli/eval/attempt';
import { runScript } from '@/server/cli/eval/scripts';
import { localModel, type Relay, refusalsIn, startRelay } from './local-model';

const settings = z
  .object({
    BERTH_LIVE_REPOSITORY: z.string().optional(),
    BERTH_LIVE_BRANCH: z.string().optional(),
    BERTH_LIVE_REQUEST: z.string().default(JOB),
    BERTH_LIVE_CHECK: z.string().default('npm test'),
    BERTH_LIVE_STEPS: z.coerce.number().int().min(1).default(12),
    BERTH_LIVE_MINUTES: z.coerce.number().positive().default(20),
  })
  .parse(process.env);

const FORMATS = [
  { title: 'Messages', path: '', fields: {} },
  { title: 'Chat Completions', path: '/v1', fields: { api: 'openai-chat' } },
];
const FOLLOW_UP = 'In one sentence, and without any tool: what did you do?';

const model = localModel();
const created = z.object({ id: z.string() });
let berth: Berth;
let relay: Relay;

test.beforeEach(async () => {
  relay = await startRelay(model.url);
  berth = await startBerth({ backend: 'docker' });
});

test.afterEach(async () => {
  writeFileSync(test.info().outputPath('requests.json'), JSON.stringify(relay.exchanges, null, 2));
  relay.close();
  await berth.dispose();
});

const repliesIn = (events: SessionEvent[]): EventOf<'model.replied'>[] =>
  events.filter((event) => event.type === 'model.replied');

/** Sends a message and prints the turn. A weak model may never finish, so Stop is pressed at a limit. */
async function playTurn(chat: ChatPane, id: string, text: string, maxSteps: number): Promise<SessionEvent[]> {
  const { seq } = await berth.api.session(id);
  const deadline = Date.now() + settings.BERTH_LIVE_MINUTES * 60_000;
  const progress = new Progress(`${berth.url}/sessions/${id}`);
  const events: SessionEvent[] = [];
  let stoppedAt: number | undefined;
  await chat.send(text);
  for (; ; await delay(1000)) {
    for (const event of await berth.api.events(id, events.at(-1)?.seq ?? seq)) {
      events.push(event);
      for (const line of progress.take(event)) console.log(`  ${line}`);
      if (event.type === 'approval.requested')
        await berth.api.request('POST', `/approvals/${event.approvalId}`, NOBODY_ANSWERS);
      if (event.type !== 'turn.ended' || event.agentId !== MAIN_AGENT) continue;
      console.log(`  ${progress.reply}\n  The turn ended: ${event.error?.message ?? event.outcome}`);
      if (event.error) expect(gaveUp(event.error), event.error.message).toBe(true);
      await expect(chat.stopButton).toBeHidden();
      return events;
    }
    if (stoppedAt) expect(Date.now() - stoppedAt, 'milliseconds since Stop').toBeLessThan(60_000);
    else if (repliesIn(events).length >= maxSteps || Date.now() > deadline) {
      stoppedAt = Date.now();
      // The turn may have ended by itself meanwhile.
      await chat.stopButton.click({ timeout: 5000 }).catch(() => undefined);
    }
  }
}

async function checkPasses(id: string): Promise<boolean> {
  const server = { url: berth.url, token: berth.adminToken, patienceMs: 0 };
  const files = [{ path: 'check.sh', content: Buffer.from(settings.BERTH_LIVE_CHECK) }];
  return (await runScript(server, id, { files, path: 'check.sh', seconds: 600 })).exitCode === 0;
}

for (const { title, path, fields } of FORMATS) {
  test(`a real model works on a repository over ${title}`, async ({ page }, info) => {
    const projects = new ProjectPages(page);
    const chat = new ChatPane(page);
    const endpoint = await berth.api.json(created, 'POST', '/model-endpoints', {
      name: model.server,
      baseUrl: relay.url + path,
      model: model.name,
      contextTokens: model.window,
      ...fields,
    });
    expect((await berth.api.request('POST', `/model-endpoints/${endpoint.id}/make-default`)).ok).toBe(true);

    await new AccountPages(page).createAdmin(berth.setupLink, ADMIN);
    const source = settings.BERTH_LIVE_REPOSITORY ?? createRepository(berth.folder, sampleFiles()).path;
    await projects.addProject({ name: 'live', [source.startsWith('/') ? 'folder' : 'gitUrl']: source });
    const id = await projects.startSession(settings.BERTH_LIVE_BRANCH);
    expect(await checkPasses(id), `"${settings.BERTH_LIVE_CHECK}" passes before any work`).toBe(false);

    const startedAt = Date.now();
    try {
      const job = await playTurn(chat, id, settings.BERTH_LIVE_REQUEST, settings.BERTH_LIVE_STEPS);
      const seconds = Math.round((Date.now() - startedAt) / 1000);
      const solved = await checkPasses(id);
      const calls = repliesIn(job).flatMap(({ content }) => content.filter(isToolCall));
      console.log(
        `${model.name} on ${model.server}, over ${title}: ${solved ? 'solved' : 'did not solve'} the task. ` +
          `Steps: ${repliesIn(job).length}. Tool calls: ${calls.length}. Seconds: ${seconds}.`,
      );
      expect(repliesIn(job).length, 'replies to the request').toBeGreaterThan(0);

      const next = await playTurn(chat, id, FOLLOW_UP, 2);
      expect(repliesIn(next).length, 'replies to the next message').toBeGreaterThan(0);
      const events = [...job, ...next];
      const asked = repliesIn(events).flatMap(({ content }) =>
        content.filter(isToolCall).map((call) => call.id),
      );
      const answered = events.flatMap((event) => (event.type === 'tool.finished' ? [event.callId] : []));
      expect(answered.toSorted(), 'the calls that have a result').toEqual(asked.toSorted());
      expect(refusalsIn(relay.exchanges), 'refused requests').toEqual([]);
    } finally {
      writeFileSync(info.outputPath('events.json'), JSON.stringify(await berth.api.events(id), null, 2));
      await page.screenshot({ path: info.outputPath('session.png') });
    }
  });
}
