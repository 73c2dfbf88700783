import { textField } from '@/components/features/chat/tools/call-input';
import type { Description } from '@/components/features/chat/tools/call-summary';
import { countOf } from '@/components/ui/format';
import type { ToolItem } from '@/lib/transcript/items';

export function describeDiffPage({ input, result }: ToolItem): Description {
  const count = result?.details?.kind === 'diff-page' ? result.details.finished.length : 0;
  return { subject: textField(input, 'path'), note: count > 0 ? countOf(count, 'file') : undefined };
}

export function describeReview({ result }: ToolItem): Description {
  const count = result?.details?.kind === 'review' ? result.details.findings.length : 0;
  return { subject: '', note: count > 0 ? countOf(count, 'finding') : undefined };
}
