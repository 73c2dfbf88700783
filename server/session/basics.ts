import { coreReminders } from '@/server/agent/reminders';
import type { Models } from '@/server/model/models';
import { askUserQuestion } from '@/server/tools/ask-user-question';
import { compact } from '@/server/tools/compact';
import { read } from '@/server/tools/read';
import { readWithQuestion } from '@/server/tools/read-question';
import { todoWrite } from '@/server/tools/todo-write';
import type { Tool } from '@/server/tools/tool';
import { workspaceTools } from '@/server/tools/workspace-tools';
import { consultantOf } from './consultant-of';
import type { Extension } from './extension';

export const BASIC_TOOLS: Tool[] = [read, ...workspaceTools, todoWrite, askUserQuestion, compact];

/** The tools and reminders that need nothing but a sandbox, a log and a model. */
export function basics(models: Models): Extension {
  return {
    name: 'basics',
    stage: 'basics',
    tools: BASIC_TOOLS,
    contribute(place) {
      const asking = readWithQuestion(consultantOf(place, models));
      return { tools: () => BASIC_TOOLS, replacements: [asking], reminders: coreReminders };
    },
  };
}
