import type { AgentProfile } from '@/lib/protocol/agents';
import { prompt } from '@/server/platform/prompts';

export const MAX_STEPS = 100;
export const GENERAL = 'general-purpose';

export interface SubagentType
  extends Pick<AgentProfile, 'tools' | 'work' | 'deny' | 'readOnly' | 'modelSize'> {
  name: string;
  /** Tells the main agent when to choose it. */
  purpose: string;
  instructions: string;
  maxSteps: number;
}

const usual = { deny: [], readOnly: false, maxSteps: MAX_STEPS };
const looking = { ...usual, work: 'research', readOnly: true } satisfies Partial<SubagentType>;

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
  const { name, tools, work, deny, readOnly, modelSize, maxSteps } = type;
  return {
    role: 'subagent',
    type: name,
    description,
    instructions: prompt('subagents/role', { steps: maxSteps, type: type.instructions }).trimEnd(),
    tools,
    work,
    deny,
    readOnly,
    modelSize,
    maxSteps,
  };
}
