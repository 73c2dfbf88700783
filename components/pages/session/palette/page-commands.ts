import { House, Inbox, MessageSquare, Monitor, Moon, Settings, Sun } from 'lucide-react';
import { flushSync } from 'react-dom';
import { navigate } from '@/components/platform/link';
import { chooseTheme, THEMES } from '@/components/platform/theme';
import type { Layout } from '@/components/platform/workspace/layout';
import type { View } from '@/components/platform/workspace/views';
import type { Command } from '@/components/platform/commands';

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

/** The commands that belong to no feature: one for each view, and those that move about. */
export function pageCommands(layout: Layout, views: View[]): Command[] {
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
    { label: 'Go to inbox', icon: Inbox, onSelect: () => navigate('/inbox') },
    { label: 'Go to settings', icon: Settings, onSelect: () => navigate('/settings') },
  ];
}
