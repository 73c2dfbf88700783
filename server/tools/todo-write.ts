import { z } from 'zod';
import { todo } from '@/lib/protocol/todos';
import { prompt } from '@/server/platform/prompts';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const todoWrite = defineTool({
  name: 'TodoWrite',
  description: prompt('tools/todo-write'),
  input: lenientObject({ todos: z.array(todo).max(100) }),
  readOnly: false,
  touches: () => ({ reaches: 'session' }),
  async run({ todos }) {
    const done = todos.filter(({ status }) => status === 'completed').length;
    return {
      content: `Todo list saved: ${done} of ${todos.length} completed.`,
      events: [{ type: 'todos.updated', todos }],
    };
  },
});
