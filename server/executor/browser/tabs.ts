// Carries out an agent's steps on the newest tab, and says why one failed.
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { type BrowserContext, errors, type Locator, type Page } from 'playwright-core';
import type { BrowserReply, BrowserSetup, BrowserStep } from '@/lib/executor/browser';
import { messageOf } from '@/lib/protocol/errors';
import { cutLine } from '@/lib/text/cut';
import { Activity } from './activity';
import { awaitPermission } from './launch';

const STEP_MS = 10_000;
/** How long a page that was late already has to show that its script gives way. */
const ALIVE_MS = 3000;
const FRAMES_MS = 1500;
const MAX_TREE_CHARS = 1_000_000;
const HUNG = 'The page hangs: a script keeps it busy, perhaps in an endless loop. The tab was closed.';
const CRASHED = 'The page crashed, most likely because it ran out of memory. The tab was closed.';

type Seen = Pick<BrowserReply, 'tree' | 'image' | 'element'>;

export class Tabs {
  readonly activity: Activity;
  #size = { width: 1280, height: 800 };
  /** Why the last tab is gone, if it did not close itself. */
  #loss?: string;

  constructor(
    private readonly context: BrowserContext,
    private readonly setup: BrowserSetup,
  ) {
    this.activity = new Activity(context);
    context.setDefaultTimeout(STEP_MS);
    context.on('page', (page) => {
      if (context.pages().length > 1)
        this.activity.happened('A new tab opened, which is now the current one.');
      page.on('crash', () => void this.#lose(page, CRASHED));
    });
  }

  async take(step: BrowserStep): Promise<BrowserReply> {
    this.activity.begin({ anew: step.action === 'open' });
    const outcome = await this.#carryOut(step).catch(async (error: unknown) => {
      const page = this.#current;
      if (page && error instanceof errors.TimeoutError) await this.#checkAlive(page);
      return { failure: this.#loss ?? explain(error) };
    });
    return { ...outcome, ...this.activity.report({ whole: step.action === 'console' }) };
  }

  get #current(): Page | undefined {
    return this.context.pages().at(-1);
  }

  #page(): Page {
    const page = this.#current;
    if (!page || this.#loss) throw new Error('No page is open. Open one first.');
    return page;
  }

  async #carryOut(step: BrowserStep): Promise<Seen & Pick<BrowserReply, 'page'>> {
    const seen = await this.#act(step);
    const page = this.#page();
    const title = await Promise.race([page.title().catch(() => ''), sleep(ALIVE_MS, '')]);
    const { status } = this.activity;
    return { ...seen, page: { url: cutLine(page.url(), 2000), title: cutLine(title, 200), status } };
  }

  async #act(step: BrowserStep): Promise<Seen> {
    let element: string | undefined;
    switch (step.action) {
      case 'open':
        await this.#open(new URL(step.url));
        break;
      case 'click': {
        const target = await this.#find(step.target);
        const label = (await target.getAttribute('aria-label')) ?? (await target.textContent()) ?? '';
        element = cutLine(label.replace(/\s+/g, ' ').trim(), 100) || undefined;
        await target.click({ noWaitAfter: true });
        break;
      }
      case 'type':
        await fill(await this.#find(step.target), step.text);
        break;
      case 'press':
        await (await this.#find(step.target ?? ':focus, body:not(:focus-within)')).press(step.text, {
          noWaitAfter: true,
        });
        break;
      case 'resize':
        this.#size = { width: step.width, height: step.height ?? this.#size.height };
        await this.#current?.setViewportSize(this.#size);
        break;
      case 'read':
        return this.#read(step.target);
      case 'screenshot': {
        const subject = step.target ? await this.#find(step.target) : this.#page();
        return { image: (await subject.screenshot({ animations: 'disabled' })).toString('base64') };
      }
      case 'console':
        return {};
    }
    if (!(await this.activity.settle(() => this.#current))) await this.#checkAlive(this.#page());
    return { ...(await this.#read()), element };
  }

  /** In a new tab, since the old one may hang. Cookies and local storage stay. */
  async #open(url: URL): Promise<void> {
    await Promise.all(this.context.pages().map((page) => page.close()));
    this.#loss = undefined;
    await awaitPermission(url, this.setup);
    const page = await this.context.newPage();
    await page.setViewportSize(this.#size);
    await page.goto(url.href, { waitUntil: 'commit', timeout: 0 });
  }

  async #read(target?: string): Promise<Seen> {
    const subject = target ? await this.#find(target) : this.#page();
    const snapshot = (timeout: number): Promise<string> => subject.ariaSnapshot({ mode: 'ai', timeout });
    // Playwright spends all the time that it is given on a frame that never loads, such as a lazy one.
    const tree = await snapshot(FRAMES_MS).catch(() => snapshot(STEP_MS));
    return { tree: cutLine(tree.replaceAll(' [cursor=pointer]', ''), MAX_TREE_CHARS) };
  }

  async #find(target: string): Promise<Locator> {
    const ref = /^\[?(?:ref=)?((?:f\d+)?e\d+)\]?$/.exec(target.trim())?.[1];
    const locator = this.#page().locator(ref ? `aria-ref=${ref}` : target);
    // An element that a selector names may yet appear, but a ref never comes back.
    if (ref && (await Promise.race([locator.count().catch(() => 0), sleep(ALIVE_MS)])) === 0)
      throw new Error(`The page has no element ${ref} now. Read it again for current refs.`);
    return locator;
  }

  async #checkAlive(page: Page): Promise<void> {
    const answer = page.evaluate('true').catch(() => true);
    if (!(await Promise.race([answer, sleep(ALIVE_MS, false)]))) await this.#lose(page, HUNG);
  }

  async #lose(page: Page, cause: string): Promise<void> {
    this.#loss = cause;
    await page.close().catch(() => {});
  }
}

async function fill(field: Locator, text: string): Promise<void> {
  await field.waitFor();
  if ((await field.and(field.page().locator('select')).count()) > 0) await field.selectOption(text);
  else await field.fill(text);
}

/** Playwright's message, with the line of its log that says what it waited for. */
function explain(error: unknown): string {
  const [head = '', log = ''] = stripVTControlCharacters(messageOf(error)).split('\nCall log:');
  const cause = head.replace(/^\w+\.\w+: (Error: )?/, '').trim();
  if (!(error instanceof errors.TimeoutError)) return cutLine(cause, 1000);
  const obstacle = log
    .split('\n')
    .findLast((line) => /intercepts|element is (not|outside)|did not find/.test(line));
  const unfound = /waiting for (locator|getBy)/.test(log) && !log.includes('resolved to');
  const why =
    obstacle?.replace(/^\s*- /, '') ??
    (unfound ? 'no element matches the target' : 'the page is still loading');
  return `Gave up after ${STEP_MS / 1000} seconds: ${cutLine(why, 500)}.`;
}
