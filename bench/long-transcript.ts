// Opens transcripts of 200 and 20,000 events in turn in Chromium. In the long one it then scrolls back and watches a
// reply stream in, and reports the page's longest task.
import type { Page } from '@playwright/test';
import { ChatPane } from '@/e2e/browser/pages/chat';
import { call, type ScriptedModel, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import type { EventPayload, SessionEvent } from '@/lib/protocol/events';
import type { Database } from '@/server/db/database';
import { findSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { withPage } from './browser';
import { type Figures, ms, percentile, seed, timed } from './measure';

const [SHORT, LONG] = [200, 20_000];
const RUNS = 7;
const WHEEL_TURNS = 300;
const WHEEL_PX = 400;
const LAST_WORDS = 'That is all for this turn.';

const ANSWER = `The total was rounded **before** the tip was added, in \`src/bill.js:3\`.

1. Keep cents as whole numbers.
2. Round once, at the end.

\`\`\`js
export const total = (cents, tip) => Math.round(cents * (1 + tip));
\`\`\`

| Case | Before | After |
| ---- | ------ | ----- |
| 9.99 | 11.00  | 10.99 |

`;

/** One real turn, whose events both transcripts repeat. */
async function playTurn({ api }: Berth, model: ScriptedModel, projectId: string): Promise<SessionEvent[]> {
  const id = await api.createSession(projectId);
  model.script(id, [
    say('I will read it first.').call('Read', { file_path: 'src/bill.js' }),
    call('Edit', { file_path: 'src/bill.js', old_string: 'floor', new_string: 'round' }),
    call('Bash', { command: 'seq 40' }),
    say(ANSWER + LAST_WORDS),
  ]);
  await api.send(id, `Mend the rounding. ${id}`);
  await api.untilIdle(id);
  const repeatable = /^(message|turn|model|tool)\./;
  return (await api.events(id)).filter(({ type }) => repeatable.test(type));
}

function repeat(database: Database, sessionId: string, turn: SessionEvent[], count: number): void {
  const row = findSession(database, sessionId);
  if (!row) throw new Error('The session to fill is missing.');
  const log = new SessionLog(database, row);
  const envelope = new Set(['seq', 'version', 'at', 'agentId', 'userId']);
  const json = JSON.stringify(
    turn.map((event) => Object.fromEntries(Object.entries(event).filter(([name]) => !envelope.has(name)))),
  );
  while (log.seq < count) {
    const renamed = json.replaceAll(/"(messageId":"|toolu_)/g, `$&${log.seq}_`);
    const payloads: EventPayload[] = JSON.parse(renamed);
    log.append('main', payloads);
  }
  // The reply that is streamed later must not wait for a summary.
  log.append('main', [{ type: 'history.reset', reason: 'cleared', content: [] }]);
}

async function open(page: Page, sessionId: string): Promise<number> {
  await page.goto('about:blank');
  return timed(async () => {
    await page.goto(`/sessions/${sessionId}`, { waitUntil: 'commit' });
    await page.waitForFunction((words) => document.body?.textContent?.includes(words), LAST_WORDS);
  });
}

/** The browser reports only tasks of over 50 ms. */
async function longestTask(page: Page, work: () => Promise<void>): Promise<string> {
  const durations = await page.evaluateHandle(() => {
    const seen: number[] = [];
    new PerformanceObserver((list) =>
      seen.push(...list.getEntries().map(({ duration }) => duration)),
    ).observe({
      type: 'longtask',
    });
    return seen;
  });
  await work();
  const seen = await durations.jsonValue();
  return seen.length === 0 ? 'under 50 ms' : ms(Math.max(...seen));
}

async function measure(berth: Berth, model: ScriptedModel): Promise<Figures> {
  const projectId = await berth.api.createProject({ 'src/bill.js': 'export const total = Math.floor;\n' });
  const turn = await playTurn(berth, model, projectId);
  const [short, long] = [await berth.api.createSession(projectId), await berth.api.createSession(projectId)];
  await seed(berth, (database) => {
    repeat(database, short, turn, SHORT);
    repeat(database, long, turn, LONG);
  });

  return withPage(berth, async (page) => {
    const times: [number[], number[]] = [[], []];
    while (times[0].length < RUNS) {
      times[0].push(await open(page, short));
      times[1].push(await open(page, long));
    }
    const [shortTime = 0, longTime = 0] = times.map((each) => percentile(each, 50));

    const chat = new ChatPane(page);
    await chat.transcript.hover();
    let pages = 0;
    page.on('request', (request) => (pages += Number(request.url().includes('/events?before='))));
    const scrolling = await longestTask(page, async () => {
      for (let turns = 0; turns < WHEEL_TURNS; turns++) {
        await page.mouse.wheel(0, -WHEEL_PX);
        await page.evaluate(() => new Promise(requestAnimationFrame));
      }
    });

    const answers = Array.from({ length: 20 }, (_, n) => `${n + 1}: ${ANSWER}`);
    model.otherwise(say(`${answers.join('')}The stream is over.`).slowly(5));
    await chat.jumpButton.click();
    // Over the API, since Playwright's search for an element would count as a task of the page.
    const streaming = await longestTask(page, async () => {
      await berth.api.send(long, 'Go on.');
      await berth.api.untilIdle(long);
    });
    await chat.expectFinished('The stream is over.');

    return {
      'Opening 20,000 events, median': `${(longTime / shortTime).toFixed(2)} × 200 events (${ms(longTime)} against ${ms(shortTime)})`,
      [`Longest task, scrolling back ${pages} pages`]: scrolling,
      'Longest task, streaming a reply': streaming,
    };
  });
}

export async function longTranscriptBench(): Promise<Figures> {
  const model = await startScriptedModel();
  const berth = await startBerth({ model });
  return measure(berth, model).finally(async () => {
    await berth.dispose();
    await model.close();
  });
}
