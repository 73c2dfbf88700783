// A program of its own, which the server sends to the sandbox when an agent browses. So the executor does not carry
// Playwright, and no page's data is parsed on the server.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { BrowserOrder, BrowserSetup } from '@/lib/executor/browser';
import { messageOf } from '@/lib/protocol/errors';
import { launch } from './launch';
import { Tabs } from './tabs';

function quit(cause: string): never {
  console.error(cause);
  process.exit(1);
}

rmSync(fileURLToPath(import.meta.url));
// Playwright would only close Chromium, and stay.
process.on('SIGTERM', () => process.exit(0));

const setup: BrowserSetup = JSON.parse(process.argv[2] ?? '');
const browser = await launch(setup).catch((error: unknown) => {
  // The rest is its command line, and Playwright's own log.
  const [cause = '', ...log] = messageOf(error).split('\n');
  const complaints = new Set(log.flatMap((line) => /\[err\] (.*)/.exec(line)?.[1] ?? []));
  return quit(['Chromium could not start.', cause, ...[...complaints].slice(0, 3)].join(' '));
});
browser.on('disconnected', () => quit('Chromium crashed or was killed, perhaps for lack of memory.'));
const tabs = new Tabs(await browser.newContext({ acceptDownloads: false }), setup);

for await (const line of createInterface({ input: process.stdin })) {
  const order: BrowserOrder = JSON.parse(line);
  if ('asking' in order) tabs.activity.asking = order.asking;
  else void tabs.take(order.step).then((reply) => process.stdout.write(`${JSON.stringify(reply)}\n`));
}
process.exit(0);
