import type { Core, Feature } from '@/server/feature';
import { subagents } from './subagents';
import type { SubagentType } from './types';

export type { SubagentType } from './types';

/** Lets the main agent hand work to others. It is not told of the `unlisted` types. */
export function subagentsFeature({ database, agentFiles }: Core, unlisted: SubagentType[]): Feature {
  return { extensions: [subagents(database, agentFiles, unlisted)] };
}
