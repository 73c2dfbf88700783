import { BookOpen } from 'lucide-react';
import { firstLine, textField } from '@/components/features/chat';
import type { Description, Feature } from '@/components/platform/feature';
import type { ToolItem } from '@/lib/transcript/items';

function describeSkill({ input }: ToolItem): Description {
  return { subject: firstLine(`${textField(input, 'skill')} ${textField(input, 'args')}`) };
}

export const skillsFeature = {
  tools: {
    Skill: {
      icon: BookOpen,
      verbs: ['Load skill', 'Loading skill', 'Loaded skill'],
      describe: describeSkill,
    },
  },
} satisfies Feature;
