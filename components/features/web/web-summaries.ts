import { countOf } from '@/components/ui/format';
import type { ToolItem } from '@/lib/transcript/items';
import { textField } from '@/components/features/chat/tools/call-input';
import type { Description } from '@/components/features/chat/tools/call-summary';

export function describeFetch({ input }: ToolItem): Description {
  return {
    subject: textField(input, 'url')
      .replace(/^https:\/\//, '')
      .slice(0, 300),
  };
}

export function describeWebSearch({ input, result }: ToolItem): Description {
  const count = result?.details?.kind === 'search' ? result.details.results.length : undefined;
  const note = count === 0 ? 'no results' : count && countOf(count, 'result');
  return { subject: textField(input, 'query').slice(0, 300), prose: true, note: note || undefined };
}
