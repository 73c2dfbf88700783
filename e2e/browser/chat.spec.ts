import type { Page, WebSocketRoute } from '@playwright/test';
import { call, httpError, newGate, type Step, say, think } from '@/e2e/model/scripted-model';
import type { Berth } from '@/e2e/support/berth';
import { test as base, expect } from '@/e2e/support/fixtures';
import { HEARTBEAT_MS } from '@/lib/protocol/frames';
import { ChatPane } from './pages/chat';
import { Inspector } from './pages/inspector';

interface Conversation {
  chat: ChatPane;
  page: Page;
  id: string;
  berth: Berth;
  /** The first message, which is also the marker of the script. */
  opening: string;
  script(...steps: Step[]): void;
  open(): Promise<void>;
  /** Opens the session, and sends the opening for these steps to answer. */
  begin(...steps: Step[]): Promise<void>;
  delivered(): Promise<string[]>;
}

const test = base.extend<{ talk: Conversation }, { projectId: string }>({
  projectId: [
    async ({ berth }, provide) =>
      provide(await berth.api.createProject({ 'src/sum.js': 'one\ntwo\nthree\n' })),
    { scope: 'worker' },
  ],
  async talk({ signedIn: page, berth, model, projectId }, provide) {
    const id = await berth.api.createSession(projectId);
    const opening = `Work on ${id}`;
    const chat = new ChatPane(page);
    const script = (...steps: Step[]) => model.script(opening, steps);
    const open = async () => {
      await page.goto(`/sessions/${id}`);
      await expect(chat.input).toBeVisible();
    };
    const begin = async (...steps: Step[]) => {
      script(...steps);
      await open();
      await chat.send(opening);
    };
    const delivered = async () =>
      (await berth.api.events(id)).flatMap((event) =>
        event.type === 'message.delivered' ? [event.text] : [],
      );
    await provide({ chat, page, id, berth, opening, script, open, begin, delivered });
    await berth.api.request('DELETE', `/sessions/${id}`);
  },
});

/** Stands between the page and its stream. */
async function tapStream(page: Page) {
  let latest: WebSocketRoute | undefined;
  let silenced: WebSocketRoute | undefined;
  await page.routeWebSocket(/\/stream/, (socket) => {
    latest = socket;
    socket.connectToServer().onMessage((frame) => socket === silenced || socket.send(frame));
  });
  return { drop: () => latest?.close(), silence: () => (silenced = latest) };
}

const paragraphs = (name: string) => Array.from({ length: 60 }, (_, i) => `${name} ${i + 1}.`).join('\n\n');

test('a reply streams in, and a reload in the middle of it loses and doubles nothing', async ({ talk }) => {
  const { chat, page } = talk;
  const gate = newGate();
  await talk.begin(
    think('A first idea.\n\nA second idea.').say('The **first** half.').wait(gate).say('The rest.'),
  );
  await expect(chat.replies).toHaveText(['The first half.']);
  await chat.input.fill('a draft');

  await page.reload();
  await expect(chat.replies).toHaveText(['The first half.']);
  await expect(chat.input).toHaveValue('a draft');
  await expect(chat.transcript).not.toContainText('A second idea.');
  await chat.root.getByRole('button', { name: 'Thought' }).click();

  gate.open();
  await chat.expectFinished('The rest.');
  await expect(chat.replies).toHaveText(['The first half.', 'The rest.']);
  await expect(chat.messages).toHaveCount(1);
  await expect(chat.transcript).toContainText('A second idea.');
  await expect(chat.usage).toContainText('$');
});

test('a connection that drops, or dies silently, is made again without loss or repeats', async ({ talk }) => {
  const { chat, page } = talk;
  const [first, second] = [newGate(), newGate()];
  await page.clock.install();
  const tap = await tapStream(page);
  await talk.begin(say('One.').wait(first).say('Two.').wait(second).say('Three.'));
  await expect(chat.replies).toHaveText(['One.']);

  await tap.drop();
  first.open();
  await expect(chat.replies).toHaveText(['One.', 'Two.']);

  tap.silence();
  second.open();
  await talk.berth.api.untilIdle(talk.id);
  await expect(chat.replies).toHaveCount(2);
  await page.clock.fastForward(HEARTBEAT_MS * 3);
  await chat.expectFinished('Three.');
  await expect(chat.replies).toHaveText(['One.', 'Two.', 'Three.']);
});

test('a message outlives a failed request and a reload, and arrives once', async ({ talk }) => {
  const { chat, page } = talk;
  await page.route('**/messages', (route) => route.abort());
  await talk.begin(say('Got it.'));
  await expect(chat.waitingMessages).toContainText('Not sent yet');

  // Now the server gets the message, and the page never hears the answer.
  await page.route('**/messages', (route) => route.fetch().then(() => route.abort()));
  await page.reload();
  await chat.expectFinished('Got it.');
  await expect(chat.messages).toHaveCount(1);
  await expect(chat.waitingMessages).toHaveCount(0);
  expect(await talk.delivered()).toEqual([talk.opening]);
});

test('a refused message goes back into the box with the reason', async ({ talk }) => {
  const { chat, page } = talk;
  const error = { code: 'forbidden', message: 'Only developers can send messages.' };
  await page.route('**/messages', (route) => route.fulfill({ status: 403, json: { error } }));
  await talk.open();
  await chat.input.fill('Keep these words');
  await chat.input.press('Enter');
  await expect(chat.root.getByRole('alert')).toContainText(error.message);
  await expect(chat.input).toHaveValue('Keep these words');
  await expect(chat.waitingMessages).toHaveCount(0);
});

test('a message that Berth fails at holds up nothing, and can be discarded', async ({ talk }) => {
  const { chat, page } = talk;
  const error = { code: 'internal', message: 'Berth failed unexpectedly.' };
  await page.route('**/messages', (route) =>
    route.request().postData()?.includes('Doomed')
      ? route.fulfill({ status: 500, json: { error } })
      : route.continue(),
  );
  talk.script(say('Got it.'));
  await talk.open();
  await chat.send('Doomed words');
  await chat.send(talk.opening);
  await chat.expectFinished('Got it.');
  await expect(chat.transcript.getByRole('alert')).toContainText(error.message);
  await new Inspector(page).inspectForm('chat failed message');
  await chat.root.getByRole('button', { name: 'Discard' }).click();
  await expect(chat.waitingMessages).toHaveCount(0);
});

test('two windows each keep their draft, and one that was closed leaves its own to the next', async ({
  talk,
}) => {
  const { chat, page, id } = talk;
  const openWindow = async () => {
    const other = await page.context().newPage();
    await other.goto(`/sessions/${id}`);
    return { other, input: new ChatPane(other).input };
  };
  await talk.open();
  const { other, input } = await openWindow();
  await expect(input).toBeVisible();
  await chat.input.fill('Left');
  await input.fill('Right');
  await Promise.all([page.reload(), other.reload()]);
  await expect(chat.input).toHaveValue('Left');
  await expect(input).toHaveValue('Right');

  await other.close();
  await chat.input.fill('');
  await page.reload();
  await expect(chat.input).toHaveValue('Right');
});

test('Enter sends, except with Shift or while it confirms an IME composition', async ({ talk }) => {
  const { chat, page } = talk;
  talk.script(say('好的'));
  await talk.open();
  await chat.input.fill(talk.opening);
  await chat.input.press('Shift+Enter');

  const ime = await page.context().newCDPSession(page);
  await ime.send('Input.imeSetComposition', { text: 'ni', selectionStart: 2, selectionEnd: 2 });
  await ime.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
  await ime.send('Input.insertText', { text: '你' });
  // As Safari reports it: after the composition has ended.
  await ime.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
  await expect(chat.input).toHaveValue(`${talk.opening}\n你`);

  await chat.input.press('Enter');
  await chat.expectFinished('好的');
  expect(await talk.delivered()).toEqual([`${talk.opening}\n你`]);
});

test('the chat follows the output only while it is at the bottom', async ({ talk }) => {
  const { chat, page } = talk;
  const [first, second] = [newGate(), newGate()];
  await talk.begin(
    say(paragraphs('Early')).wait(first).say(paragraphs('Middle')).wait(second).say(paragraphs('Late')),
  );
  await expect(chat.root.getByText('Early 60.')).toBeInViewport();
  await expect(chat.jumpButton).toBeHidden();

  await chat.transcript.hover();
  await page.mouse.wheel(0, -300);
  await expect.poll(() => chat.distanceFromEnd()).toBe(300);
  const top = () => chat.transcript.evaluate((log) => log.scrollTop);
  const before = await top();
  first.open();
  await expect(chat.root.getByText('Middle 60.')).toBeAttached();
  await expect.poll(() => chat.distanceFromEnd()).toBeGreaterThan(1500);
  expect(await top()).toBe(before);

  await chat.jumpButton.click();
  second.open();
  await expect(chat.root.getByText('Late 60.')).toBeInViewport();
  await expect(chat.jumpButton).toBeHidden();
});

test('a long transcript opens at its end and pages backwards without moving what is read', async ({
  talk,
}) => {
  const { chat, page, berth, id } = talk;
  const steps = Array.from({ length: 150 }, (_, i) =>
    say(`Step ${i}.`).call('TodoWrite', { todos: [{ content: `Task ${i}`, status: 'completed' }] }),
  );
  talk.script(...steps, say('The end.'));
  await berth.api.send(id, talk.opening);
  await berth.api.untilIdle(id, 100_000);
  let pages = 0;
  page.on('request', (request) => request.url().includes('/events?') && pages++);

  await talk.open();
  await expect(chat.root.getByText('The end.')).toBeInViewport();
  expect(pages).toBe(1);

  const gate = newGate();
  await page.route('**/events?*', (route) => gate.pass().then(() => route.continue()));
  // The list is measured again before the scroll is heard.
  await chat.transcript.evaluate((log) => {
    log.scrollTo(0, 0);
    log.querySelector('div')?.style.setProperty('--measured', '1');
  });
  await expect(chat.root.getByText('Loading earlier messages')).toBeVisible();
  await gate.reached;
  await expect(chat.root.getByText('The end.')).not.toBeAttached();
  const reading = chat.root.getByText(await chat.replies.first().innerText(), { exact: true });
  await expect(reading).toBeInViewport();
  const place = await reading.boundingBox();
  gate.open();
  await expect.poll(() => chat.transcript.evaluate((log) => log.scrollTop)).toBeGreaterThan(1000);
  await expect.poll(async () => (await reading.boundingBox())?.y).toBeCloseTo(place?.y ?? Number.NaN, -1);

  await expect(async () => {
    await chat.transcript.evaluate((log) => log.scrollTo(0, 0));
    await expect(chat.messages).toBeInViewport({ timeout: 200 });
  }).toPass({ intervals: [50] });
  await expect(chat.replies.first()).toHaveText('Step 0.');
  expect(await chat.replies.count()).toBeLessThan(60);
});

test('Stop and Escape end the turn, keep what was said, and offer to continue', async ({ talk }) => {
  const { chat } = talk;
  await talk.begin(
    say('Begun.').hang(),
    call('Bash', { command: 'echo tick$((1+1)); sleep 600' }),
    say('Done.'),
  );
  const carryOn = chat.root.getByRole('button', { name: 'Continue' });
  await expect(chat.replies).toHaveText(['Begun.']);
  await chat.stopButton.click();
  await carryOn.click();

  await expect(chat.calls('Bash')).toContainText('tick2');
  await chat.input.press('Escape');
  await expect(chat.calls('Bash')).toHaveAttribute('aria-busy', 'false');
  await carryOn.click();
  await chat.expectFinished('Done.');
  await expect(chat.replies).toHaveText(['Begun.', 'Done.']);
  await expect(carryOn).toBeHidden();
});

test('a message typed during a turn shows as queued, and then once in its place', async ({ talk }) => {
  const { chat, page } = talk;
  const gate = newGate();
  await talk.begin(say('Busy.').wait(gate), say('Noted.'));
  await expect(chat.replies).toHaveText(['Busy.']);
  await chat.send('One more thing');
  await expect(chat.waitingMessages).toHaveText(['One more thingQueued']);
  await page.reload();
  await expect(chat.waitingMessages).toHaveText(['One more thingQueued']);

  gate.open();
  await chat.expectFinished('Noted.');
  await expect(chat.root.getByRole('article')).toHaveText([/Work on/, 'Busy.', /One more thing$/, 'Noted.']);
});

test('a retry counts down, and a turn that gave up can be tried again', async ({ talk }) => {
  const { chat } = talk;
  const limited = httpError(429, { headers: { 'retry-after': '50' } });
  await talk.begin(limited, httpError(401), say('Back.'), httpError(401), say('## Goal\nWork.'));
  const timer = chat.root.getByRole('timer');
  await expect(timer).toHaveText(/^Retrying in \d+s · attempt 2 of \d+$/);
  const seconds = async () => Number(/\d+/.exec(await timer.innerText()));
  const first = await seconds();
  await expect.poll(seconds).toBeLessThan(first);

  await chat.stopButton.click();
  await expect(timer).toBeHidden();
  await chat.root.getByRole('button', { name: 'Continue' }).click();
  await expect(chat.transcript.getByRole('alert')).toContainText(/key/i);
  await chat.root.getByRole('button', { name: 'Try again' }).click();
  await chat.expectFinished('Back.');

  await chat.send('/compact the goal');
  await chat.root.getByRole('button', { name: 'Try again' }).click();
  await expect(chat.root.getByRole('region', { name: 'Summarised' })).toBeVisible();
  expect((await talk.delivered()).slice(-2)).toEqual(['/compact the goal', '/compact the goal']);
});

test('calls are a line each, which opens to a diff, results or output', async ({ talk }) => {
  const { chat, page } = talk;
  const file_path = '/workspace/src/sum.js';
  await talk.begin(
    call('TodoWrite', { todos: [{ content: 'Mend the sum', status: 'in_progress', activeForm: 'Mending' }] })
      .call('Grep', { pattern: 'three', output_mode: 'content' })
      .call('Read', { file_path }),
    call('Edit', { file_path, old_string: 'two', new_string: 'zwei' })
      .call('Bash', { command: String.raw`printf '\033[31mred\033[0m\n'; exit 3` })
      .call('Teleport', { place: { name: 'Mars' } }),
    say('Done.'),
  );
  await chat.expectFinished('Done.');
  await expect(chat.todos).toContainText('Mend the sum');
  await expect(chat.diff('src/sum.js')).toHaveText('1one2−two2+zwei3three');
  await expect(chat.calls('Bash')).toContainText('exit 3');
  await expect(chat.calls('Bash').locator('pre')).toHaveText(/^red$/m);
  await expect(chat.calls('Read')).toHaveText('Readsrc/sum.js3 lines');
  await chat.toggle(chat.calls('Teleport'));
  await expect(chat.calls('Teleport')).toContainText('place.nameMars');

  await chat.toggle(chat.calls('Grep'));
  await chat.calls('Grep').getByRole('button', { name: '3', exact: true }).click();
  await expect(page.locator('.view-lines')).toContainText('zwei');
});

test('HTML, images and script links from the model or a person stay text', async ({ talk }) => {
  const { chat, page, berth } = talk;
  const leak = `${berth.url}/leak`;
  const html = `<img src="${leak}"><b>bold</b> <picture><source srcset="${leak}"></picture>`;
  const requested: string[] = [];
  page.on('request', (request) => requested.push(request.url()));
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const markdown = [
    html,
    '<script>document.title = "ran"</script>',
    `![chart](${leak}) [run](javascript:void(0)) Array<string>`,
    '```html\n<b>code</b>\n```',
  ];
  await talk.begin(say(markdown.join('\n\n')), say('Seen.'));
  await chat.expectFinished('Array<string>');
  await chat.send(html);
  await chat.expectFinished('Seen.');

  await expect(chat.replies.first()).toContainText(html);
  await expect(chat.messages.last()).toContainText(html);
  await expect(chat.transcript.locator('img, picture, source, script, b')).toHaveCount(0);
  await expect(chat.transcript.getByRole('link')).toHaveText(['Image: chart']);
  await expect(chat.transcript.getByRole('link')).toHaveAttribute('rel', /noreferrer/);
  expect(requested).not.toContain(leak);

  await chat.root.getByRole('button', { name: 'Copy the code' }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe('<b>code</b>');
});

test('a turn goes on in the open page after the server is killed', async ({ talk }) => {
  const { chat, berth } = talk;
  await talk.begin(say('Lost words.').hang(), say('Said again.'));
  await expect(chat.replies).toHaveText(['Lost words.']);
  await berth.kill();
  await expect(chat.root).toContainText('Reconnecting');
  await berth.restart();
  await chat.expectFinished('Said again.');
  await expect(chat.replies).toHaveCount(1);
  await expect(chat.transcript).toContainText('Berth restarted');
});

test('the chat says when a call waits for the sandbox, and when the cost is unknown', async ({ talk }) => {
  const { chat, page } = talk;
  // A real sandbox is up too soon to be caught starting, so the page is told that it still is.
  await page.routeWebSocket(/\/stream/, (socket) => {
    socket.connectToServer().onMessage((data) => {
      const frame = JSON.parse(String(data));
      if (frame.type === 'session.state') {
        frame.state.sandbox = { phase: 'starting', detail: 'Building the image' };
        frame.state.usage.costUsd = null;
      }
      socket.send(JSON.stringify(frame));
    });
  });
  const gate = newGate();
  await talk.begin(say('First.').wait(gate).call('Bash', { command: 'sleep 600' }));
  await expect(chat.replies).toHaveText(['First.']);
  await expect(chat.transcript.getByRole('status')).toHaveText('Working…');
  gate.open();
  await expect(chat.transcript.getByRole('status')).toHaveText(
    'Waiting for the sandbox: Building the image…',
  );
  await expect(chat.usage).toContainText('cost unknown');
});
