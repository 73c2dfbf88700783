import { MAIN_AGENT } from '@/lib/protocol/events';
import type { Database } from '@/server/db/database';
import type { Core, Feature } from '@/server/feature';
import { warnOnce } from '@/server/log/warn-once';
import type { AgentFiles } from '@/server/session/agent-files/agent-files';
import type { Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import type { Tool } from '@/server/tools/tool';
import { agentTool } from './agent-tool';
import { definitionsOf } from './definitions';
import type { SubagentType } from './types';

export type { SubagentType } from './types';

/** Lets the main agent hand work to others. It is not told of the `unlisted` types. */
export function subagentsFeature({ database, agentFiles }: Core, unlisted: SubagentType[]): Feature {
  return { extensions: [subagents(database, agentFiles, unlisted)] };
}

/** Gives the Agent tool to the main agent. */
export function subagents(database: Database, files: AgentFiles, unlisted: SubagentType[]): Extension {
  const load = async (session: Session): Promise<Tool[]> => {
    const { types, warnings } = await definitionsOf(files.ofSession(session.row));
    warnOnce(database, session.log, warnings);
    return [agentTool(database, session, types, unlisted)];
  };
  return {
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
}
