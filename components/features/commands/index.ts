import type { Feature } from '@/components/platform/feature';
import { CommandRow } from './command-row';

export const commandsFeature = {
  rows: { command: CommandRow },
} satisfies Feature;
