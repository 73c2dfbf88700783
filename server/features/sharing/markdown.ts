// A transcript as Markdown. Replies are Markdown already; all other text is quoted or fenced, so it stays text.
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toMarkdown } from 'mdast-util-to-markdown';
import { textOf } from '@/lib/protocol/content';
import type { SharedItem } from '@/lib/protocol/shared-items';
import type { TranscriptHead } from '@/lib/protocol/shares';

type Call = Extract<SharedItem, { kind: 'tool' }>;
type Node = { type: string; children?: Node[] };

/** Parsing takes more than linear time. */
const MAX_PARSED_CHARS = 10_000;

function line(text: string): string {
  return toMarkdown({ type: 'text', value: text.replaceAll(/\s+/g, ' ').trim() }).trim();
}

function fenced(value: string, lang?: string): string {
  return value && toMarkdown({ type: 'code', lang, value: value.trimEnd() }).trimEnd();
}

function quoted(text: string): string {
  return text.replaceAll(/^/gm, '> ').replaceAll(/^> $/gm, '>');
}

/** A viewer would run HTML and fetch images, which the chat does not. An open fence would swallow the next row. */
function isHarmless(text: string): boolean {
  if (!/<|!\[|```|~~~/.test(text)) return true;
  if (text.length > MAX_PARSED_CHARS) return false;
  const nodes: Node[] = fromMarkdown(`${text}\n\nnext`).children;
  if (nodes.at(-1)?.type !== 'paragraph') return false;
  for (const { children = [] } of nodes) nodes.push(...children);
  return !nodes.some(({ type }) => type === 'html' || type.startsWith('image'));
}

function prose(text: string): string {
  return isHarmless(text.trim()) ? text.trim() : fenced(text, 'markdown');
}

const blocks = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

export function markdownHead({ title, plan, todos }: TranscriptHead): string {
  const list = todos.map(
    ({ content, status }) => `- [${status === 'completed' ? 'x' : ' '}] ${line(content)}`,
  );
  return blocks(
    `# ${line(title)}`,
    plan && blocks(plan.approved ? '## Approved plan' : '## Proposed plan', quoted(prose(plan.text))),
    list.length > 0 && blocks('## Todos', list.join('\n')),
  );
}

/** Empty for a row that is only a remark on the session's settings. */
export function markdownOf(item: SharedItem): string {
  switch (item.kind) {
    case 'message': {
      const from = item.author?.name ?? (item.mail ? `Mail from ${item.mail.from}` : item.source);
      return blocks(`## ${line(from ?? 'Message')}`, quoted(prose(item.text)));
    }
    case 'text':
      return prose(item.text);
    case 'thinking':
      return blocks('*Thought*', quoted(prose(item.text)));
    case 'tool':
      return callMarkdown(item);
    case 'compaction':
      return blocks(`*The history was ${item.outcome}.*`, item.summary && quoted(prose(item.summary.text)));
    case 'hook':
      return blocks(`**Hook** ${line(item.deeds.join(' and '))}`, fenced(item.run.hook, 'sh'));
    case 'notice':
      return `*${line(item.text)}*`;
    case 'failed':
      return `**The turn failed.** ${line(item.message)}`;
    case 'interrupted':
      return '*Stopped.*';
    case 'network':
    case 'stance':
    case 'recovered':
      return '';
  }
}

function callMarkdown({ name, input, result, subagent }: Call): string {
  const heading = `**${line(name)}**${result?.isError ? ' (failed)' : ''}`;
  const details = result?.details;
  if (subagent) {
    const work = blocks(quoted(prose(subagent.task)), ...subagent.items.map(markdownOf));
    return blocks(`${heading} ${line(subagent.description)}`, quoted(work));
  }
  if (details?.kind === 'diff') {
    const hunks = details.hunks.flatMap((hunk) => [
      `@@ -${hunk.oldStart} +${hunk.newStart} @@`,
      ...hunk.lines,
    ]);
    return blocks(`${heading} ${line(details.path)}`, fenced(hunks.join('\n'), 'diff'));
  }
  const fields = typeof input === 'object' && input !== null ? Object.entries(input) : [];
  const given = fields.map(
    ([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return blocks(heading, fenced(given.join('\n')), result && fenced(textOf(result.content)));
}
