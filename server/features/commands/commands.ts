// A message on its way in: a command is answered at once or marked for the inbox, and the rest passes through.
import type { Author } from '@/lib/protocol/accounts';
import type { Attachments } from '@/lib/protocol/attachments';
import type { AcceptedMessage, CommandSummary } from '@/lib/protocol/commands';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { bestMatches } from '@/lib/text/best-matches';
import { looksLikeCommand, slashCommandIn } from '@/lib/text/slash-command';
import type { SessionRow } from '@/server/db/sessions';
import type { Skills } from '@/server/features/skills';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { type Answer, type Command, type Invocation, say } from '@/server/session/command';
import type { Session } from '@/server/session/session';

type Incoming = Attachments & { text: string; id?: string };

export class Commands {
  readonly #own: Command[];

  constructor(
    own: Command[],
    private readonly skills: Skills,
  ) {
    const help: Command = {
      name: 'help',
      description: 'List the commands and keys',
      answer: async ({ session }) => ({ output: { kind: 'help', commands: await this.list(session.row) } }),
    };
    this.#own = [...own, help];
  }

  /** Berth's own, and then those of the repository whose names are free. */
  async list(session: SessionRow): Promise<CommandSummary[]> {
    const theirs = (await this.skills.invocable(session)).filter(({ name }) => !this.find(name));
    const own = this.#own.filter((command) => command.suits?.(session) ?? true);
    return [...own, ...theirs].map(({ name, description, argumentHint, path }) => ({
      name,
      description,
      argumentHint,
      path,
    }));
  }

  /** Among Berth's own. */
  find(name: string): Command | undefined {
    return this.#own.find((command) => command.name === name.toLowerCase());
  }

  /** Stores a person's message, once for each id. */
  async accept(session: Session, incoming: Incoming, person: Author): Promise<AcceptedMessage> {
    const message = { ...incoming, id: incoming.id ?? newId() };
    const { id, text, images } = message;
    const typed = slashCommandIn(text);
    if (!typed || session.log.hasMessage(id)) return { id: session.send(message, person) };

    const { name, args } = typed;
    const own = this.find(name);
    const names = own ? [name] : (await this.list(session.row)).map((command) => command.name);
    const known = names.includes(name);
    if (!known && !looksLikeCommand(name)) return { id: session.send(message, person) };
    if (images && !(own ? own.takesImages?.(args) : known)) {
      const fault = known ? `/${name} takes no images.` : `There is no command /${name}.`;
      throw new Refusal(400, 'invalid_command', fault);
    }

    const answer = known ? await answerOf(own, { session, person, args }) : unknown(name, names);
    if (!answer)
      return { id: session.send({ ...message, command: name, afterWork: own?.afterWork }, person) };
    if (session.log.hasMessage(id)) return { id };
    const { output, events = [] } = answer;
    session.log.append(
      MAIN_AGENT,
      [{ type: 'command.answered', messageId: id, text, author: person, output }, ...events],
      person.id,
    );
    return { id, output };
  }
}

async function answerOf(command: Command | undefined, invocation: Invocation): Promise<Answer | undefined> {
  try {
    return await command?.answer?.(invocation);
  } catch (error) {
    if (error instanceof Refusal) return say('refused', error.message);
    throw error;
  }
}

function unknown(name: string, names: string[]): Answer {
  const [nearest] = [name, name.slice(0, 3)].flatMap((typed) => bestMatches(names, typed, 1));
  return say(
    'unknown',
    `There is no command /${name}. ${nearest ? `Did you mean /${nearest}?` : '/help lists them.'}`,
  );
}
