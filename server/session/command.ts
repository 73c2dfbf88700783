import type { Author } from '@/lib/protocol/accounts';
import type { CommandOutput, CommandSummary } from '@/lib/protocol/commands';
import type { EventPayload } from '@/lib/protocol/events';
import type { Promised } from '@/server/agent/agent';
import type { AgentState } from '@/server/agent/state';
import type { SessionRow } from '@/server/db/sessions';
import type { Session } from './session';

export interface Invocation {
  session: Session;
  person: Author;
  args: string;
}

export interface Answer {
  output: CommandOutput;
  /** Stored in the same transaction as the answer. */
  events?: EventPayload[];
}

export interface Effect {
  /** What the model gets. Without it the command starts no work. */
  text?: string;
  events?: EventPayload[];
}

/** One of Berth's own slash commands. */
export interface Command extends CommandSummary {
  /**
   * Runs as the message arrives, whatever the agent is doing. Without an answer the message goes on to the inbox.
   * A thrown `Refusal` becomes the answer. It must change nothing after an `await`, since a repeat may overtake it.
   */
  answer?(invocation: Invocation): Promised<Answer | undefined>;
  /** Runs as the message leaves the inbox. Without it, the arguments reach the agent as an ordinary message. */
  deliver?(args: string, state: AgentState, session: Session): Effect;
  /** Where it is listed; by default everywhere. Typed elsewhere, its `answer` says why not. */
  suits?(session: SessionRow): boolean;
  /** It stays in the inbox until the agent has answered all that came before it. */
  afterWork?: boolean;
  /** Whether the model gets a message of it, which images can go with. */
  takesImages?(args: string): boolean;
}

export function say(kind: 'done' | 'refused' | 'unknown', text: string): Answer {
  return { output: { kind, text } };
}
