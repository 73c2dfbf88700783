import type { AgentProfile } from '@/lib/protocol/agents';
import { prompt } from '@/server/platform/prompts';

export const MAX_STEPS = 100;
export const GENERAL = 'general-purpose';

/** These speak to a person, or would start a second level of subagents. */
const MAIN_AGENTS_TOOLS = ['Agent', 'AskUserQuestion', 'ExitPlanMode'];

/** Named one by one, so that a new tool, or one of an MCP server, is not taken to be harmless. */
const LOOKING = [
  'Read',
  'LS',
  'Glob',
  'Grep',
  'Bash',
  'BashOutput',
  'KillShell',
  'WebFetch',
  'WebSearch',
  'Skill',
  'Compact',
];

export interface SubagentType extends Pick<AgentProfile, 'tools' | 'deny' | 'readOnly' | 'modelSize'> {
  name: string;
  /** Tells the main agent when to choose it. */
  purpose: string;
  instructions: string;
  maxSteps: number;
}

const usual = { deny: [], readOnly: false, maxSteps: MAX_STEPS };
const looking = { ...usual, tools: LOOKING, readOnly: true };

export const BUILT_IN_TYPES: SubagentType[] = [
  { ...usual, name: GENERAL, purpose: 'the default; can edit', instructions: '' },
  { ...looking, name: 'Explore', purpose: 'read-only research', instructions: prompt('subagents/explore') },
  { ...looking, name: 'Plan', purpose: 'read-only design', instructions: prompt('subagents/plan') },
];

const spelling = (name: string): string => name.trim().toLowerCase().replace(/[\s_]/g, '-');

export function findType(types: readonly SubagentType[], name: string): SubagentType | undefined {
  const spelled = (wanted: string): SubagentType | undefined =>
    types.find((type) => spelling(type.name) === wanted);
  return spelled(spelling(name)) ?? (spelling(name) === 'general' ? spelled(GENERAL) : undefined);
}

export function profileOf(type: SubagentType, description: string): AgentProfile {
  const { name, tools, deny, readOnly, modelSize, maxSteps } = type;
  return {
    role: 'subagent',
    type: name,
    description,
    instructions: prompt('subagents/role', { steps: maxSteps, type: type.instructions }).trimEnd(),
    tools,
    deny: [...MAIN_AGENTS_TOOLS, ...deny],
    readOnly,
    modelSize,
    maxSteps,
  };
}
