import type { EventPayload, EventType } from '@/lib/protocol/events';
import { SecretMask } from '@/server/secrets/mask';
import type { ProgressFrame } from './in-progress';

const NONE = new SecretMask();
const MESSAGE = ['text', 'content', 'selection'];
/** A hook may have written them. */
const JUDGED = ['decision.reason', 'judged.input'];

/**
 * The fields that can hold what came out of a sandbox. A reply is not among them, since the API wants it back
 * unchanged. Nor is a card's input: a person who approves a call must see what will run.
 */
const FIELDS: Partial<Record<EventType, string[]>> = {
  'message.queued': MESSAGE,
  'message.delivered': MESSAGE,
  'agent.configured': ['system'],
  'reminder.added': ['text'],
  'tool.finished': ['content', 'details'],
  'approval.requested': ['request.diff'],
  'hook.ran': ['failure', 'stderr', 'reason', 'context', 'message', 'halt', 'input'],
  'hook.exported': ['variables'],
  'tool.started': JUDGED,
  'tool.refused': JUDGED,
  'job.ended': ['output', 'notice'],
  'setup.started': ['command'],
  'setup.ended': ['log'],
  'task.changed': ['task.subject', 'task.description'],
  'notice.posted': ['text'],
  'turn.ended': ['error.message'],
};

/** Inside those fields, these say what a thing is, or hold an image. */
const STRUCTURE = new Set(['type', 'kind', 'path', 'source', 'severity', 'outcome']);

/** Keeps a project's secrets out of a session's log, and so from both people and the model. */
export class LogMask {
  /** Asked each time, since a maintainer may add one during a turn. */
  secrets: () => SecretMask = () => NONE;
  /** The end of each unfinished output, where it may be the start of a secret. */
  readonly #held = new Map<string, string>();

  event(agentId: string, payload: EventPayload): unknown {
    if (payload.type === 'tool.finished') this.#held.delete(`${agentId} ${payload.callId}`);
    const fields = FIELDS[payload.type];
    const secrets = fields ? this.secrets() : NONE;
    if (!fields || !secrets.any) return payload;
    return fields.reduce<unknown>((value, field) => maskAt(value, field.split('.'), secrets), payload);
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

/** A copy in which all text at or below this path is masked. */
function maskAt(value: unknown, [field, ...rest]: string[], secrets: SecretMask): unknown {
  if (typeof value === 'string') return secrets.mask(value);
  if (Array.isArray(value)) return value.map((item) => maskAt(item, [], secrets));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, inner]: [string, unknown]) => {
    const wanted = field === undefined ? !STRUCTURE.has(key) : key === field;
    return [key, wanted ? maskAt(inner, rest, secrets) : inner];
  });
  return Object.fromEntries(entries);
}
