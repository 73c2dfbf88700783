import type { Core, SharedFeature } from '@/server/feature';
import type { StancePolicy } from '@/server/features/plans/stance-policy';
import { reviewCommand } from '@/server/features/review/review-command';
import type { Skills } from '@/server/features/skills/skills';
import { builtInCommands } from './built-in';
import { Commands } from './commands';
import { commandDelivery } from './delivery';

/** Slash commands: Berth's own, and a repository's. */
export function commandsFeature(
  services: Core & { skills: Skills; stances: StancePolicy },
): SharedFeature<Commands> {
  const { database, skills } = services;
  const commands = new Commands([...builtInCommands(services), reviewCommand], skills);
  return { service: commands, extensions: [commandDelivery(database, commands, skills)] };
}
