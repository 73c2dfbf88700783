import type { ITheme } from '@xterm/xterm';
import { styleOf } from '@/components/ui/style-of';

/** xterm cannot read CSS variables. The page has no magenta or cyan; xterm adjusts those for contrast. */
export function terminalTheme(): ITheme {
  const color = (name: string): string => styleOf(`--color-${name}`);
  return {
    background: color('canvas'),
    foreground: color('ink'),
    cursor: color('ink'),
    cursorAccent: color('canvas'),
    selectionBackground: color('accent'),
    scrollbarSliderBackground: color('line-strong'),
    red: color('danger'),
    brightRed: color('danger'),
    green: color('success'),
    brightGreen: color('success'),
    yellow: color('warning'),
    brightYellow: color('warning'),
    blue: color('accent'),
    brightBlue: color('accent'),
    brightBlack: color('muted'),
  };
}
