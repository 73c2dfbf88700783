import { coreReminders } from '@/server/agent/reminders';
import type { Models } from '@/server/model/models';
import { askUserQuestion } from '@/server/tools/ask-user-question';
import { compact } from '@/server/tools/compact';
import { readWithQuestion } from '@/server/tools/read-question';
import { todoWrite } from '@/server/tools/todo-write';
import { workspaceTools } from '@/server/tools/workspace-tools';
import { consultantOf } from './consultant-of';
import type { Extension } from './extension';

/** The tools and reminders that need nothing but a sandbox, a log and a model. */
export function basics(models: Models): Extension {
  return {
    name: 'basics',
    stage: 'basics',
    equip(place) {
      const read = readWithQuestion(consultantOf(place, models));
      const tools = [read, ...workspaceTools, todoWrite, askUserQuestion, compact];
      return { tools: () => tools, reminders: coreReminders };
    },
  };
}
