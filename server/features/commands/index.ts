import { builtInCommands } from '@/server/extensions/commands/built-in';
import { Commands } from '@/server/extensions/commands/commands';
import { commandDelivery } from '@/server/extensions/commands/delivery';
import type { Skills } from '@/server/extensions/skills/skills';
import type { Core, SharedFeature } from '@/server/feature';
import type { StancePolicy } from '@/server/plans/stance-policy';
import { reviewCommand } from '@/server/review/review-command';

/** Slash commands: Berth's own, and a repository's. */
export function commandsFeature(
  services: Core & { skills: Skills; stances: StancePolicy },
): SharedFeature<Commands> {
  const { database, skills } = services;
  const commands = new Commands([...builtInCommands(services), reviewCommand], skills);
  return { service: commands, extensions: [commandDelivery(database, commands, skills)] };
}
