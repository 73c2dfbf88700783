import type { Core, SharedFeature } from '@/server/feature';
import { skillUse } from './skill-use';
import { Skills } from './skills';

export { INLINE_CALL } from './skills';
export type { Skills } from './skills';

/** A repository's skills and commands. */
export function skillsFeature({ database, agentFiles, ruleBook }: Core): SharedFeature<Skills> {
  const skills = new Skills(database, agentFiles, ruleBook.trust);
  return { service: skills, extensions: [skillUse(skills)] };
}
