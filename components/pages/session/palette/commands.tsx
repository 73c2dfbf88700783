import { House, MessageSquare, Monitor, Moon, Settings, Sun } from 'lucide-react';
import { flushSync } from 'react-dom';
import { z } from 'zod';
import { browserStorage } from '@/components/platform/browser-storage';
import type { Command } from '@/components/platform/commands';
import { keysLabel } from '@/components/platform/keys';
import { navigate } from '@/components/platform/link';
import { chooseTheme, THEMES } from '@/components/platform/theme';
import type { Layout, View } from '@/components/platform/workspace/layout';
import { bestMatches } from '@/lib/text/best-matches';
import type { Choice, Choices } from './choice';

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

/** One command for each view, those that features register, and those that move about. */
export function pageCommands(layout: Layout, views: View[], registered: Command[]): Command[] {
  const { shown } = layout.store.getState();
  const viewCommands = views.flatMap((view): Command[] => {
    const { id, label, icon, keys, place } = view;
    const show = { label: `Show ${label}`, icon, keys, onSelect: () => layout.show(view) };
    if (place === 'side' || shown[place] !== id) return [show];
    return [show, { label: `Hide ${label}`, icon, onSelect: () => layout.hide(place) }];
  });
  const writeMessage = (): void => {
    flushSync(() => layout.bringToFront('chat'));
    document.querySelector<HTMLElement>('textarea[aria-label="Message"]')?.focus();
  };
  return [
    ...viewCommands,
    { label: 'Write to the agent', icon: MessageSquare, keys: 'Mod+I', onSelect: writeMessage },
    ...THEMES.map(({ value, label }) => ({
      label: `Theme: ${label}`,
      icon: THEME_ICONS[value],
      onSelect: () => chooseTheme(value),
    })),
    { label: 'Go to projects', icon: House, onSelect: () => navigate('/') },
    ...registered,
    { label: 'Go to settings', icon: Settings, onSelect: () => navigate('/settings') },
  ];
}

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
