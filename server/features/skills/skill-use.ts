import { z } from 'zod';
import { headOf } from '@/lib/text/cut';
import { prompt } from '@/server/platform/prompts';
import type { AgentPlace, Extension } from '@/server/session/extension';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import type { Skill } from './catalogue';
import { MAX_SKILL_CHARS, type Skills } from './skills';

const MAX_LISTING_CHARS = 12_000;
const MIN_DESCRIPTION_CHARS = 30;

const input = lenientObject({
  // The slash goes before the call is judged, so that `Skill(name)` rules see the name.
  skill: z.string().overwrite((name) => name.trim().replace(/^\//, '')),
  args: z.string().optional(),
});

/** An agent's part in skills: their list in its prompt, the tool that loads one, and what a loaded one grants. */
export function skillUse(skills: Skills): Extension {
  return {
    name: 'skills',
    stage: 'brief',
    tools: ['Skill'],
    contribute(place) {
      const tools = [skillTool(skills, place)];
      let offered: Skill[] | undefined;
      const forAgent = async (): Promise<Skill[]> =>
        (offered ??= (await skills.load(place.session)).filter((skill) => skill.forAgent));
      place.gate.borrow(() => skills.rulesInForce(place));
      return {
        tools: async () => ((await forAgent()).length > 0 ? tools : []),
        prompt: async ({ has }) => (has('Skill') ? skillsSection(await forAgent()) : ''),
      };
    },
  };
}

/** The system prompt's list. Where it would be too long, the longest descriptions are cut first. */
export function skillsSection(skills: Pick<Skill, 'name' | 'description'>[]): string {
  if (skills.length === 0) return '';
  let room = MAX_LISTING_CHARS - skills.reduce((sum, { name }) => sum + `- ${name}: …\n`.length, 0);
  const lengths = skills.map(({ description }) => description.length).sort((a, b) => a - b);
  let share = 0;
  for (const [index, length] of lengths.entries()) {
    share = Math.floor(room / (lengths.length - index));
    if (length > share) break;
    room -= length;
  }
  const lines = skills.map(({ name, description }) => {
    if (description.length <= share) return `- ${name}: ${description}`;
    return share < MIN_DESCRIPTION_CHARS ? `- ${name}` : `- ${name}: ${headOf(description, share)}…`;
  });
  return prompt('skills/listing', { skills: headOf(lines.join('\n'), MAX_LISTING_CHARS) });
}

function skillTool(skills: Skills, place: AgentPlace): Tool {
  return defineTool({
    name: 'Skill',
    description:
      'Loads the instructions of a skill that the system prompt lists. `skill` is its name; `args` is what it should work on, if it takes anything.',
    input,
    // Its commands may write, and its grants hold for the calls after it.
    readOnly: false,
    suits: ['research', 'review'],
    lasting: true,
    touches: ({ skill, args }) => ({ reaches: 'session', argument: [skill, args].filter(Boolean).join(' ') }),
    maxChars: MAX_SKILL_CHARS,
    async run({ skill: name, args = '' }, { signal }) {
      const all = await skills.of(place.session.row);
      const skill = all.find((known) => known.name === name);
      if (!skill) {
        const names = all.flatMap((known) => (known.forAgent ? [known.name] : [])).join(', ');
        throw new ToolFailure(`There is no skill "${name}". You can load: ${names}.`);
      }
      if (!skill.forAgent)
        throw new ToolFailure(
          `Only a person can invoke "${name}". If the task needs it, ask them to send /${name}.`,
        );
      const { text, events } = await skills.expand(skill, args, place, signal);
      return { content: text, events };
    },
  });
}
