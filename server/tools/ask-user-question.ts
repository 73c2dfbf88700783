import { z } from 'zod';
import { question } from '@/lib/protocol/approvals';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const askUserQuestion = defineTool({
  name: 'AskUserQuestion',
  description:
    'Asks the user one to four multiple-choice questions and waits for the answers; they can also type their own. Use it when a decision is theirs and you cannot go on without it. Put the option that you recommend first.',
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
