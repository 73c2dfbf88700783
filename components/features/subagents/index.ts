import type { Feature } from '@/components/platform/feature';
import { AGENT_TOOL, SubagentRow } from './subagent-row';

export const subagentsFeature = {
  rows: { subagent: SubagentRow },
  tools: { Agent: AGENT_TOOL },
} satisfies Feature;
