import { countOf, formatDuration } from '@/components/ui/format';
import type { CellOutcome } from '@/lib/protocol/cells';
import type { ToolItem } from '@/lib/transcript/items';

const ENDINGS: Record<CellOutcome, string> = {
  finished: '',
  raised: 'exception',
  interrupted: 'stopped',
  died: 'kernel died',
};

export function cellNote({ result }: ToolItem): string | undefined {
  if (result?.details?.kind !== 'cell') return undefined;
  const { outcome, timedOut, durationMs } = result.details;
  const notes = [timedOut ? 'timed out' : ENDINGS[outcome], durationMs >= 1000 && formatDuration(durationMs)];
  return notes.filter(Boolean).join(' · ');
}

export function diagnosticsNote({ result }: ToolItem): string | undefined {
  if (result?.details?.kind !== 'diagnostics') return undefined;
  const { checked, total } = result.details;
  if (checked === 0) return 'nothing to check';
  return total === 0 ? 'no problems' : countOf(total, 'problem');
}

/** A cell's output without the marks that tell the model where each image was shown. */
export function cellText(output: string): string {
  return output.replace(/^\[Image \d+\]\n?/gm, '').trimEnd();
}
