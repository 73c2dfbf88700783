// What the pages do by themselves: their console, their requests, and when they have come to rest.
import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, Page, Request } from 'playwright-core';
import type { BrowserReply } from '@/lib/executor/browser';
import { cutLine } from '@/lib/text/cut';

const MAX_LINES = 200;
const MAX_LINE_CHARS = 1000;
const LOAD_MS = 10_000;
/** For requests once the page has loaded. A long poll never ends. */
const REQUESTS_MS = 3000;
const QUIET_MS = 250;
const LOOK_MS = 50;

/** The latest distinct lines, since a page can write without end. */
class Lines {
  readonly #counts = new Map<string, number>();

  add(text: string): void {
    const line = cutLine(text, MAX_LINE_CHARS);
    this.#counts.set(line, (this.#counts.get(line) ?? 0) + 1);
    const [oldest = ''] = this.#counts.keys();
    if (this.#counts.size > MAX_LINES) this.#counts.delete(oldest);
  }

  list(): string[] {
    return [...this.#counts].map(([line, count]) => (count > 1 ? `${line} (${count} times)` : line));
  }
}

const newRecord = () => ({ console: new Lines(), failedRequests: new Lines() });
const isNavigation = (request: Request): boolean => {
  try {
    return request.isNavigationRequest() && !request.frame().parentFrame();
  } catch {
    // That of a new tab comes before its frame.
    return true;
  }
};

export class Activity {
  /** A connection waits for a person, so the page is not to blame for the time. */
  asking = false;
  /** Of the latest page that was navigated to. */
  status?: number;
  /** Since the page was opened, and the faults among that since the last reply. */
  #all = newRecord();
  #news = newRecord();
  #happenings = new Lines();
  readonly #pending = new Set<Request>();
  readonly #loading = new WeakSet<Page>();

  constructor(context: BrowserContext) {
    context.on('console', (message) => {
      const { url, lineNumber } = message.location();
      // It names no URL, and the failed request is listed anyway.
      if (message.text().startsWith('Failed to load resource')) return;
      const line = `${message.type()}: ${message.text()}${url && ` (${url}:${lineNumber + 1})`}`;
      this.#note('console', line, ['error', 'assert'].includes(message.type()));
    });
    context.on('weberror', (failure) => {
      const { stack, message } = failure.error();
      this.#note('console', `Uncaught ${(stack || message).split('\n').slice(0, 4).join('\n')}`, true);
    });
    context.on('request', (request) => {
      if (!['eventsource', 'media'].includes(request.resourceType())) this.#pending.add(request);
    });
    context.on('response', (response) => {
      const request = response.request();
      if (isNavigation(request)) this.status = response.status();
      if (response.status() >= 400) this.#failed(request, `${response.status()} ${response.statusText()}`);
    });
    context.on('requestfinished', (request) => this.#pending.delete(request));
    context.on('requestfailed', (request) => {
      this.#pending.delete(request);
      const cause = request.failure()?.errorText ?? 'failed';
      // The page itself dropped it, as on leaving.
      if (cause !== 'net::ERR_ABORTED') this.#failed(request, cause);
    });
    context.on('dialog', (dialog) => {
      this.happened(`Accepted the page's ${dialog.type()} dialog: ${dialog.message()}`);
      dialog.accept().catch(() => {});
    });
    context.on('page', (page) => {
      page.on('request', (request) => isNavigation(request) && this.#loading.add(page));
      page.on('requestfailed', (request) => isNavigation(request) && this.#loading.delete(page));
      page.on('load', () => this.#loading.delete(page));
      page.on('download', (file) => this.happened(`A download was not saved: ${file.suggestedFilename()}`));
      page.on('filechooser', () => this.happened('The page asked for a file. This browser uploads none.'));
    });
  }

  happened(text: string): void {
    this.#happenings.add(text);
  }

  /** What was under way before a step does not hold it up. */
  begin({ anew }: { anew: boolean }): void {
    this.#pending.clear();
    if (anew) [this.#all, this.#news, this.status] = [newRecord(), newRecord(), undefined];
  }

  /** Gives whether the page came to rest. A server's first answer has no limit here, since it may have to compile. */
  async settle(page: () => Page | undefined): Promise<boolean> {
    const left = { load: LOAD_MS, requests: REQUESTS_MS };
    for (let quiet = 0; quiet < QUIET_MS; ) {
      await sleep(LOOK_MS);
      const current = page();
      const awaited = current && this.#loading.has(current) ? 'load' : this.#pending.size > 0 && 'requests';
      quiet = awaited ? 0 : quiet + LOOK_MS;
      const unanswered = [...this.#pending].some((each) => isNavigation(each) && !each.existingResponse());
      if (!awaited || this.asking || unanswered || (left[awaited] -= LOOK_MS) > 0) continue;
      for (const request of this.#pending)
        this.happened(`No answer yet: ${request.method()} ${request.url()}`);
      if (current) this.#loading.delete(current);
      return false;
    }
    return true;
  }

  report({ whole }: { whole: boolean }): Pick<BrowserReply, 'console' | 'failedRequests' | 'happenings'> {
    const { console, failedRequests } = whole ? this.#all : this.#news;
    const happenings = this.#happenings.list();
    [this.#news, this.#happenings] = [newRecord(), new Lines()];
    return { console: console.list(), failedRequests: failedRequests.list(), happenings };
  }

  #failed(request: Request, cause: string): void {
    this.#note('failedRequests', `${request.method()} ${cutLine(request.url(), 300)}: ${cause.trim()}`, true);
  }

  #note(kind: 'console' | 'failedRequests', line: string, isFault: boolean): void {
    this.#all[kind].add(line);
    if (isFault) this.#news[kind].add(line);
  }
}
