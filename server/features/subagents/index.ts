import { subagents } from '@/server/extensions/subagents/subagents';
import type { SubagentType } from '@/server/extensions/subagents/types';
import type { Core, Feature } from '@/server/feature';

/** Lets the main agent hand work to others. It is not told of the `unlisted` types. */
export function subagentsFeature({ database, agentFiles }: Core, unlisted: SubagentType[]): Feature {
  return { extensions: [subagents(database, agentFiles, unlisted)] };
}
