import type { Agent } from './agent';
import { askModel } from './ask-model';
import { summarise } from './compaction/summarise';
import { configure, usableModel } from './configure';
import { takeMessages } from './inbox';
import { remind } from './reminders';
import { throwIfStuck } from './repetition';
import { judged, replyEvents, throwIfFinal } from './replies';

/**
 * The agent's loop: run the open calls, take new messages, call the model, until it has nothing to answer.
 * Each pass starts from the folded log alone, so the same loop resumes a turn after a restart.
 */
export async function runLoop(agent: Agent, signal: AbortSignal): Promise<void> {
  const { state } = agent;
  for (;;) {
    const calls = [...state.openCalls.values()].map(({ call }) => call);
    if (calls.length > 0) {
      agent.requireAuthority();
      await agent.runCalls(calls, signal);
    }
    signal.throwIfAborted();

    agent.requireAuthority();
    if (state.history.takesText || !state.awaitsReply) await takeMessages(agent, signal);
    if (state.compaction.wanted) {
      await summarise(agent, state.compaction.wanted, signal);
      continue;
    }
    if (!state.awaitsReply) {
      await agent.beforeEnd(signal);
      if (state.inbox.length === 0) return;
      continue;
    }
    const model = await usableModel(agent, signal);
    if (state.history.takesText) await remind(agent, signal);
    throwIfStuck(state);

    const { lasting } = await configure(agent, model, signal);
    const answer = await askModel(agent, model, lasting, signal);
    if (!answer) continue;
    const reply = judged(state, answer);
    await agent.recordSoon(replyEvents(state, model, reply));
    throwIfFinal(state, reply);
  }
}
