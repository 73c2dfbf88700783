import { useEffect, useRef } from 'react';
import type { MenuItem } from '@/components/ui/menu';

/** A menu's item will do. `keys`, such as `Mod+Shift+F`, run it from anywhere on the page. */
export type Command = MenuItem & { keys?: string };

const sources = new Set<{ current: () => Command[] }>();

/** Adds commands to the palette while the caller is mounted. They are asked for each time that they are needed. */
export function useCommands(commands: () => Command[]): void {
  const source = useRef(commands);
  useEffect(() => {
    source.current = commands;
  });
  useEffect(() => {
    sources.add(source);
    return () => void sources.delete(source);
  }, []);
}

export function addedCommands(): Command[] {
  return [...sources].flatMap((source) => source.current());
}
