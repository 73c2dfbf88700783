import { AppWindow } from 'lucide-react';
import { Output } from '@/components/content/output-view';
import { fieldsOf, firstLine, Images, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { unframed } from '@/lib/text/material';
import type { ToolItem } from '@/lib/transcript/items';

/** By action: the verb before it has happened, and after. */
const VERBS = new Map([
  ['open', ['Open', 'Opened']],
  ['read', ['Read the page', 'Read the page']],
  ['click', ['Click', 'Clicked']],
  ['type', ['Type', 'Typed']],
  ['press', ['Press', 'Pressed']],
  ['resize', ['Resize the page to', 'Resized the page to']],
  ['screenshot', ['Take a screenshot', 'Took a screenshot of']],
  ['console', ['Read the console', 'Read the console of']],
]);

export const browserDisplay: ToolDisplay = {
  icon: AppWindow,
  verbs: ['Use the browser', 'Using the browser', 'Used the browser'],
  describe,
  body(call, result) {
    const { text, notes } = unframed(result);
    return (
      <>
        <Images call={call} />
        {result && <Output text={[text, ...notes].join('\n\n').trim()} />}
      </>
    );
  },
  opens: ({ result }) => result?.content.some(({ type }) => type === 'image') ?? false,
};

function describe({ input, result }: ToolItem): Description {
  const action = textField(input, 'action');
  const verb = VERBS.get(action)?.[result && !result.isError ? 1 : 0];
  const page = result?.details?.kind === 'page' ? result.details : undefined;
  const size = fieldsOf(input).flatMap(([name, value]) => (/^(width|height)$/.test(name) ? value : []));
  const subject =
    textField(input, 'text') ||
    size.join(' × ') ||
    page?.element ||
    textField(input, 'target') ||
    (textField(input, 'url') || page?.url || '').replace(/^https?:\/\//, '');
  return { ...(verb && { verb }), subject: firstLine(subject), note: page?.title };
}
