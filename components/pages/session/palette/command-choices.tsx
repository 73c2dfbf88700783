import { z } from 'zod';
import { browserStorage } from '@/components/platform/browser-storage';
import type { Command } from '@/components/platform/commands';
import { keysLabel } from '@/components/platform/keys';
import { bestMatches } from '@/lib/text/best-matches';
import type { Choice, Choices } from './choice';

const SHOWN = 60;
const REMEMBERED = 5;

const storage = browserStorage('berth:palette:');
const recentLabels = (): string[] => storage.read('recent', z.array(z.string())) ?? [];

function choiceOf({ label, icon: Icon, keys, onSelect }: Command): Choice {
  return {
    key: label,
    label,
    icon: <Icon aria-hidden size={14} className="shrink-0 text-muted" />,
    hint: keys && keysLabel(keys),
    run() {
      storage.write('recent', [...new Set([label, ...recentLabels()])].slice(0, REMEMBERED));
      onSelect();
    },
  };
}

/** Until something is typed, the commands that were used last come first. */
export function commandChoices(commands: Command[], query: string): Choices {
  const byLabel = new Map(commands.map((command) => [command.label, command]));
  const all = [...byLabel.keys()];
  const labels = query ? bestMatches(all, query, SHOWN) : [...new Set([...recentLabels(), ...all])];
  const items = labels.flatMap((label) => byLabel.get(label) ?? []).map(choiceOf);
  return { items: items.slice(0, SHOWN), query, note: 'No command matches.' };
}
