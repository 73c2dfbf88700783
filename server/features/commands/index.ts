import type { Core, SharedFeature } from '@/server/feature';
import type { SessionPolicies } from '@/server/features/plans';
import { reviewCommand } from '@/server/features/review';
import { setupCommand } from '@/server/features/setup-proposals';
import type { Skills } from '@/server/features/skills';
import { builtInCommands } from './built-in';
import { Commands } from './commands';
import { commandDelivery } from './delivery';

export type { Commands } from './commands';

/** Slash commands: Berth's own, and a repository's. */
export function commandsFeature(
  services: Core & { skills: Skills; policies: SessionPolicies },
): SharedFeature<Commands> {
  const { database, skills } = services;
  const commands = new Commands([...builtInCommands(services), setupCommand, reviewCommand], skills);
  return { service: commands, extensions: [commandDelivery(database, commands, skills)] };
}
