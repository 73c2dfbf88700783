import { slashCommandIn } from '@/lib/text/slash-command';
import { isAside, type Item } from '@/lib/transcript/items';

/**
 * The message that resumes the turn which these items end with. The agent never sees `/compact`, so it could not
 * continue that. After Stop, a notice says that the command had yet to begin, and other work was cut short.
 */
export function carryOnText(items: readonly Item[]): string {
  const [last, ...earlier] = items.filter((item) => !isAside(item)).toReversed();
  const cause = earlier.find(
    ({ kind }) => kind !== 'recovered' && !(kind === 'notice' && last?.kind === 'failed'),
  );
  const typed = cause?.kind === 'message' && cause.source === undefined ? cause.text : '';
  return slashCommandIn(typed)?.name.toLowerCase() === 'compact' ? typed : 'Continue.';
}
