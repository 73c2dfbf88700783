import { z } from 'zod';
import { question } from '@/lib/protocol/approvals';
import { todo } from '@/lib/protocol/todos';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const todoWrite = defineTool({
  name: 'TodoWrite',
  description:
    'Replaces your todo list, which the user watches live. Send the whole list each time. ' +
    'Keep one item in_progress, and mark each completed as soon as it is done and checked. ' +
    '`content` is the task ("Fix the parser"); `activeForm` is shown while it runs ("Fixing the parser").',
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

export const askUserQuestion = defineTool({
  name: 'AskUserQuestion',
  description:
    'Asks the user one to four multiple-choice questions and waits for the answers; ' +
    'they can also type their own. Use it when a decision is theirs and you cannot go on without it. ' +
    'Put the option that you recommend first.',
  input: lenientObject({ questions: z.array(question).min(1).max(4) }),
  readOnly: false,
  lasting: true,
  touches: () => ({ reaches: 'session' }),
  ask: ({ questions }, { callId }) => ({ request: { kind: 'question', callId, questions } }),
  async run({ questions }, { answered }) {
    const { decision, answers, reason } = answered?.answer ?? {};
    const name = answered?.person.name ?? 'The user';
    const note = reason?.trim() ? `\nThey wrote: ${reason}` : '';
    if (decision !== 'allow' || !answers) return { content: `${name} chose none of the options.${note}` };
    const lines = questions.map(
      (asked, index) => `- ${asked.question}\n  ${answers[index] || '(no answer)'}`,
    );
    return { content: `${name} answered:\n${lines.join('\n')}${note}` };
  },
});

export const compact = defineTool({
  name: 'Compact',
  description:
    'Replace the conversation with a summary. This happens by itself when your context fills; ' +
    'call it sooner only between large, unrelated pieces of work. `focus` says what to keep.',
  input: lenientObject({ focus: z.string().max(10_000).optional() }),
  readOnly: false,
  suits: ['research', 'review'],
  touches: () => ({ reaches: 'session' }),
  run: async ({ focus }) => ({
    content: 'The conversation is summarised next.',
    events: [{ type: 'summary.requested', trigger: 'agent', focus }],
  }),
});
