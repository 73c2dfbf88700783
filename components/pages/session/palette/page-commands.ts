import { House, MessageSquare, Monitor, Moon, Settings, Sun } from 'lucide-react';
import { flushSync } from 'react-dom';
import type { Command } from '@/components/platform/commands';
import { navigate } from '@/components/platform/link';
import { chooseTheme, THEMES } from '@/components/platform/theme';
import type { Layout, View } from '@/components/platform/workspace/layout';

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
