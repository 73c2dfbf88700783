import { requestSize } from '@/server/agent/compaction/compaction';
import { type Command, say } from '@/server/session/command';

export const clear: Command = {
  name: 'clear',
  description: 'Start afresh: the agent forgets the conversation and its todos',
  afterWork: true,
  answer: ({ args }) =>
    args ? say('refused', 'Nothing was cleared. Send /clear alone, and then your message.') : undefined,
  deliver(_args, state, { log }) {
    // Right after a summary there is no prompt to measure, but the summary's own figure has it.
    const unmeasured = state.configuration ? 0 : Math.max(0, log.activity.contextTokens - requestSize(state));
    const tokens = { before: unmeasured + requestSize(state), after: unmeasured + requestSize(state, []) };
    return {
      events: [
        { type: 'history.reset', reason: 'cleared', content: [], tokens },
        { type: 'todos.updated', todos: [] },
      ],
    };
  },
};

export const compact: Command = {
  name: 'compact',
  argumentHint: '[what to keep]',
  description: 'Replace the conversation with a summary',
  deliver: (args) => ({
    events: [{ type: 'summary.requested', trigger: 'person', focus: args || undefined }],
  }),
};
