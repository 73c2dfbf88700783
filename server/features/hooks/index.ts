import type { Core, Feature } from '@/server/feature';
import { hooks } from './hooks';

/** The command hooks and the variables of a repository's settings. */
export function hooksFeature({ database, agentFiles, ruleBook }: Core): Feature {
  return { extensions: [hooks(database, agentFiles, ruleBook.trust)] };
}
