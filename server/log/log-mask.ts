import { type EventPayload, type EventType, eventPayload, type PayloadOf } from '@/lib/protocol/events';
import { SecretMask } from '@/server/secrets/mask';
import { mapText } from '@/server/secrets/text-fields';
import type { ProgressFrame } from './in-progress';

const NONE = new SecretMask();

/** In any event, these name something that Berth looks up again. `source` also holds an image's bytes. */
const NAMING =
  /^(?:id|\w+Ids?|paths?|cwd|base|links|hash|baseHash|type|kind|code|source|name|tool|model|endpoint|host|remote|rule|hook)$/;

type Field<Payload> = keyof Payload & string;
type Path<Payload> = Field<Payload> | `${Field<Payload>}.${string}`;

/**
 * All other text in an event is masked, except at these paths. A new type of event needs its line here: list the
 * fields that code compares, runs or sends back as they are, and no others.
 */
const UNMASKED: { [Type in EventType]: Path<PayloadOf<Type>>[] } = {
  'agent.configured': ['tools', 'leftOut'],
  'agent.moved': [],
  'agent.started': ['profile.tools', 'profile.deny'],
  'approval.answered': ['answer.rules'],
  // A person who approves a call must see what will run.
  'approval.requested': ['request.input', 'request.parts.text', 'request.suggestedRules'],
  'approval.withdrawn': [],
  'checkpoint.lost': [],
  'command.answered': [],
  'files.edited': [],
  'history.reset': [],
  'hook.delayed': [],
  'hook.exported': [],
  'hook.ran': [],
  'instructions.loaded': ['instructions.importedBy', 'instructions.touched'],
  'job.ended': [],
  'job.started': [],
  'jobs.hushed': [],
  'message.delivered': ['command', 'mail'],
  'message.queued': ['command', 'mail'],
  'model.chosen': [],
  // The API wants a reply back unchanged.
  'model.replied': ['content', 'stopReason'],
  'model.retrying': [],
  'network.decided': [],
  'notice.posted': [],
  'owner.changed': [],
  'plan.commented': [],
  'plan.configured': [],
  'plan.decided': [],
  'plan.edited': [],
  'plan.proposed': [],
  'plan.reviewed': [],
  'reminder.added': [],
  'session.forked': [],
  'session.rewound': [],
  'setup.ended': [],
  'setup.started': [],
  'skill.invoked': [],
  'stance.changed': [],
  'status.noted': [],
  'summary.abandoned': [],
  'summary.requested': [],
  'task.changed': ['task.owner', 'task.dependsOn', 'task.branch', 'task.conflicts'],
  'team.paused': [],
  'team.rested': [],
  'teammate.changed': [],
  'todos.updated': [],
  'tool.finished': ['details.finished'],
  'tool.refused': [],
  'tool.started': [],
  'turn.ended': [],
  'turn.recovered': [],
  'turn.started': [],
  'usage.metered': [],
};

/** Keeps a project's secrets out of a session's log, and so from both people and the model. */
export class LogMask {
  /** Asked each time, since a maintainer may add one during a turn. */
  secrets: () => SecretMask = () => NONE;
  /** The end of each unfinished output, where it may be the start of a secret. */
  readonly #held = new Map<string, string>();

  event(agentId: string, payload: EventPayload): EventPayload {
    if (payload.type === 'tool.finished') this.#held.delete(`${agentId} ${payload.callId}`);
    const secrets = this.secrets();
    if (!secrets.any) return payload;
    const unmasked: string[] = UNMASKED[payload.type];
    return mapText(
      eventPayload,
      payload,
      (text) => secrets.mask(text),
      (field, path) => NAMING.test(field) || unmasked.includes(path),
    );
  }

  /** Gives nothing if all of it is held back. */
  frame(frame: ProgressFrame): ProgressFrame | undefined {
    if (frame.type !== 'tool.output') return frame;
    const text = this.piece(`${frame.agentId} ${frame.callId}`, frame.text, { last: false });
    return text ? { ...frame, text } : undefined;
  }

  /** Masks the next piece of the output that `key` names. */
  piece(key: string, piece: string, { last }: { last: boolean }): string {
    const text = (this.#held.get(key) ?? '') + piece;
    this.#held.delete(key);
    if (last) return this.secrets().mask(text);
    const { shown, held } = this.secrets().maskSoFar(text);
    if (held) this.#held.set(key, held);
    return shown;
  }
}
