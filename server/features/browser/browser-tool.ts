import { z } from 'zod';
import type { BrowserReply, BrowserStep } from '@/lib/executor/browser';
import type { InputBlock } from '@/lib/protocol/content';
import { cutMiddle, headOf } from '@/lib/text/cut';
import { asMaterial } from '@/lib/text/material';
import { toModelImage } from '@/server/tools/image';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure, type ToolResult } from '@/server/tools/tool';
import { textRoom, withNotes } from '@/server/tools/wording';
import type { AgentBrowser } from './agent-browser';

/** Each step answers with the page, so a long one must not fill the window. */
const PAGE_CHARS = 12_000;
const pixels = z.number().int().min(200).max(4000).optional();

const input = lenientObject(
  {
    action: z.enum(['open', 'read', 'click', 'type', 'press', 'resize', 'screenshot', 'console']),
    url: z.string().max(8000).optional(),
    target: z.string().max(2000).optional().describe('A ref such as e5, or a CSS selector'),
    text: z.string().max(100_000).optional().describe('To type, or a key to press'),
    width: pixels,
    height: pixels,
    offset: z.number().int().min(0).optional(),
  },
  (fields, take) => ({
    ...fields,
    target: fields.target ?? take(['ref', 'selector', 'element'], z.string()),
    text: fields.text ?? take(['value', 'key'], z.string()),
  }),
);
type Input = z.infer<typeof input>;

export function browserTool(browser: AgentBrowser): Tool<Input> {
  return defineTool({
    name: 'Browser',
    description:
      'Chromium in the sandbox, to check a web app that runs there. You get the page as an accessibility tree, with console errors and failed requests. Take a screenshot to judge its looks.',
    input,
    readOnly: false,
    // The proxy judges each host that a page reaches. The other actions only look at a page that is open.
    touches: ({ action }) => ({
      reaches: ['read', 'screenshot', 'console'].includes(action) ? 'session' : 'sandbox',
    }),
    async run(given, context) {
      const { reply, notes } = await browser.take(stepOf(given), context);
      return present(reply, notes, given, textRoom(context));
    },
  });
}

function stepOf({ action, url, target, text, width, height }: Input): BrowserStep {
  const needed = <Value>(name: string, value: Value | undefined): Value => {
    if (value === undefined) throw new ToolFailure(`The action ${action} needs \`${name}\`.`);
    return value;
  };
  switch (action) {
    case 'open':
      return { action, url: webAddress(needed('url', url)) };
    case 'click':
      return { action, target: needed('target', target) };
    case 'type':
      return { action, target: needed('target', target), text: text ?? '' };
    case 'press':
      return { action, target, text: needed('text', text) };
    case 'resize':
      return { action, width: needed('width', width), height };
    case 'read':
    case 'screenshot':
    case 'console':
      return { action, target };
  }
}

/** Any other kind, such as `file:` or `view-source:`, would show files that no Read rule was asked about. */
function webAddress(given: string): string {
  const text = given.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(text);
  const scheme = /^[^/]+:\d+|^localhost\b/.test(text) ? 'http' : 'https';
  const url = /^[./~]/.test(text) ? null : URL.parse(hasScheme ? text : `${scheme}://${text}`);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url.href;
  throw new ToolFailure(
    'The browser opens only http and https addresses, such as http://localhost:3000/. To see a file, serve its folder.',
  );
}

async function present(
  { failure, page, element, tree, image, console, failedRequests, happenings }: BrowserReply,
  notes: string[],
  { action, offset = 0 }: Input,
  room: number,
): Promise<ToolResult> {
  const listRoom = action === 'console' ? room / 3 : Math.min(room / 8, 3000);
  const list = (heading: string, lines: string[]): string | false =>
    lines.length > 0 && `${heading}\n${cutMiddle(lines.map((line) => `- ${line}`).join('\n'), listRoom)}`;
  const start = action === 'read' ? offset : 0;
  const part = tree === undefined ? '' : headOf(tree.slice(start), Math.min(room / 2, PAGE_CHARS));
  const end = start + part.length;
  const sections = [
    failure,
    page && [page.title, page.url, page.status && `HTTP ${page.status}`].filter(Boolean).join(' · '),
    part,
    list(action === 'console' ? 'Console:' : 'Console errors:', console),
    list('Failed requests:', failedRequests),
    list('Also:', happenings),
  ];
  const quiet = !failure && console.length + failedRequests.length === 0;
  const text = withNotes(
    asMaterial(sections.filter(Boolean).join('\n\n')),
    tree === '' && 'The page shows nothing.',
    tree &&
      end < tree.length &&
      `This is up to character ${end} of ${tree.length}. For more, read with offset ${end}.`,
    tree && start >= tree.length && `The page has only ${tree.length} characters.`,
    quiet && action === 'open' && 'No console errors or failed requests.',
    quiet && action === 'console' && 'The console is empty, and no request has failed.',
    failure?.includes('ERR_CONNECTION_REFUSED') &&
      'Nothing listens there. Start the app in the background first.',
    ...notes,
  );
  const content: InputBlock[] = [{ type: 'text', text }];
  if (image) content.push((await toModelImage(Buffer.from(image, 'base64'), 'The screenshot')).block);
  return {
    content,
    isError: failure !== undefined,
    details: page && { kind: 'page', url: page.url, title: page.title || undefined, element },
  };
}
