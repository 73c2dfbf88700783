// The choice lives on the root element, where the style sheet reads it. app/layout.tsx puts it there before the first paint.
import { useSyncExternalStore } from 'react';
import { z } from 'zod';
import { browserStorage } from './browser-storage';

const theme = z.enum(['system', 'light', 'dark']);
export type Theme = z.infer<typeof theme>;

export const THEMES: { value: Theme; label: string }[] = [
  { value: 'system', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
];

const storage = browserStorage('berth:');
const root = document.documentElement;
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

const chosenTheme = (): Theme => theme.catch('system').parse(root.dataset.theme);

export function chooseTheme(choice: Theme): void {
  root.dataset.theme = choice;
  storage.write('theme', choice);
}

// A choice made in another window.
addEventListener('storage', ({ key }) => {
  if (key === 'berth:theme') root.dataset.theme = storage.read('theme', theme) ?? 'system';
});

export function isDark(): boolean {
  return chosenTheme() === 'system' ? systemIsDark.matches : chosenTheme() === 'dark';
}

/** For what cannot read CSS variables. They have their new values when the listener runs. Gives the way to stop. */
export function onThemeChange(listener: () => void): () => void {
  const observer = new MutationObserver(listener);
  observer.observe(root, { attributeFilter: ['data-theme'] });
  systemIsDark.addEventListener('change', listener);
  return () => {
    observer.disconnect();
    systemIsDark.removeEventListener('change', listener);
  };
}

export function useTheme(): Theme {
  return useSyncExternalStore(onThemeChange, chosenTheme);
}
