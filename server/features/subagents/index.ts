import { MAIN_AGENT } from '@/lib/protocol/events';
import type { Core, Feature } from '@/server/feature';
import { warnOnce } from '@/server/log/warn-once';
import type { Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import type { Tool } from '@/server/tools/tool';
import { agentTool } from './agent-tool';
import { definitionsOf } from './definitions';
import type { SubagentType } from './types';

export type { SubagentType } from './types';

/** Lets the main agent hand work to others. It is not told of the `unlisted` types. */
export function subagentsFeature({ database, agentFiles }: Core, unlisted: SubagentType[]): Feature {
  const load = async (session: Session): Promise<Tool[]> => {
    const { types, warnings } = await definitionsOf(agentFiles.ofSession(session.row));
    warnOnce(database, session.log, warnings);
    return [agentTool(database, session, types, unlisted)];
  };
  const extension: Extension = {
    name: 'subagents',
    stage: 'brief',
    tools: ['Agent'],
    contribute({ session, agentId }) {
      let tools: Tool[] | undefined;
      if (agentId !== MAIN_AGENT) return {};
      return {
        tools: async () => (tools ??= await load(session)),
        essential: ({ command }) => command === 'review',
      };
    },
  };
  return { extensions: [extension] };
}
