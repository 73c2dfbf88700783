import { z } from 'zod';
import type { ApprovalRequest } from '@/lib/protocol/approvals';
import { isToolCall, type ToolCall, textOf } from '@/lib/protocol/content';
import { MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import type { HookRun } from '@/lib/protocol/hooks';
import { cutLine } from '@/lib/text/cut';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';

const LINE_CHARS = 160;
const SUBJECTS = ['command', 'file_path', 'pattern', 'url', 'query', 'path', 'description', 'skill'];
const fields = z.record(z.string(), z.unknown()).catch({});

/** Folds a session's events into lines for a person, and the reply. */
export class Progress {
  /** What the main agent has said since its last call or message. A reply that was cut off comes in parts. */
  reply = '';

  constructor(private readonly link: string) {}

  take(event: SessionEvent): string[] {
    const isMain = event.agentId === MAIN_AGENT;
    return this.#lines(event, isMain)
      .filter(Boolean)
      .map((line) => (isMain ? line : `    ${line}`));
  }

  #lines(event: SessionEvent, isMain: boolean): string[] {
    switch (event.type) {
      case 'message.delivered':
        return isMain ? [this.#takeReply()] : [];
      case 'model.replied': {
        const calls = event.content.filter(isToolCall).map((call) => `> ${callLine(call)}`);
        if (isMain) this.reply += textOf(event.content);
        return isMain && calls.length > 0 ? [this.#takeReply(), ...calls] : calls;
      }
      case 'tool.finished':
        return event.isError ? [`! ${event.name}: ${oneLine(textOf(event.content))}`] : [];
      case 'approval.requested':
        return [`Waiting for a person to ${wanted(event.request)}`, `Answer at ${this.link}`];
      case 'approval.answered':
        return [`${event.person.name} answered: ${event.answer.decision}.`];
      case 'model.retrying':
        return [`Asking the model again (${event.attempt} of ${event.maxAttempts}): ${event.reason}`];
      case 'turn.recovered':
        return ['The server restarted, and the turn goes on.'];
      case 'hook.ran':
        return hookLines(event);
      case 'notice.posted':
        return [event.text];
      default:
        return [];
    }
  }

  #takeReply(): string {
    const said = this.reply.trim();
    this.reply = '';
    return said;
  }
}

function oneLine(text: string): string {
  return withHiddenRevealed(cutLine(text.trim().replaceAll(/\s+/g, ' '), LINE_CHARS));
}

function callLine({ name, input }: Pick<ToolCall, 'name' | 'input'>): string {
  const given = fields.parse(input);
  const subject = SUBJECTS.map((field) => given[field]).find((value) => typeof value === 'string');
  return oneLine(`${name} ${subject ?? ''}`);
}

function hookLines({ event, hook, failure, decision, reason = '', message = '' }: HookRun): string[] {
  const name = `! The ${event} hook "${oneLine(hook)}"`;
  // A call that a hook blocks says so in its result.
  const blocked = decision === 'block' && event === 'UserPromptSubmit';
  return [
    failure ? `${name} ${failure}.` : '',
    blocked ? `${name} blocked the prompt. ${reason}` : '',
    message,
  ];
}

function wanted(request: ApprovalRequest): string {
  switch (request.kind) {
    case 'tool':
      return `approve: ${callLine({ name: request.tool, input: request.input })}`;
    case 'network':
      return `approve a connection to ${request.host}:${request.port}`;
    case 'question':
      return `answer: ${oneLine(request.questions.map(({ question }) => question).join(' '))}`;
    case 'plan':
      return 'review the plan';
  }
}
