import { z } from 'zod';
import { todo } from '@/lib/protocol/todos';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const todoWrite = defineTool({
  name: 'TodoWrite',
  description:
    'Replaces your todo list, which the user watches live. Send the whole list each time. Keep one item in_progress, and mark each completed as soon as it is done and checked. `content` is the task ("Fix the parser"); `activeForm` is shown while it runs ("Fixing the parser").',
  input: lenientObject({ todos: z.array(todo).max(100) }),
  readOnly: false,
  suits: ['review'],
  touches: () => ({ reaches: 'session' }),
  async run({ todos }) {
    const done = todos.filter(({ status }) => status === 'completed').length;
    return {
      content: `Todo list saved: ${done} of ${todos.length} completed.`,
      events: [{ type: 'todos.updated', todos }],
    };
  },
});
