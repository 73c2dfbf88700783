import { skillUse } from '@/server/extensions/skills/skill-use';
import { Skills } from '@/server/extensions/skills/skills';
import type { Core, SharedFeature } from '@/server/feature';

/** A repository's skills and commands. */
export function skillsFeature({ database, agentFiles, ruleBook }: Core): SharedFeature<Skills> {
  const skills = new Skills(database, agentFiles, ruleBook.trust);
  return { service: skills, extensions: [skillUse(skills)] };
}
