import type { Core, Feature } from '@/server/feature';
import { hooks } from './hooks';

export { readHookSettings } from './hook-settings';

/** The command hooks and the variables of a repository's settings. */
export function hooksFeature({ database, agentFiles, ruleBook }: Core): Feature {
  return { extensions: [hooks(database, agentFiles, ruleBook.trust)] };
}
