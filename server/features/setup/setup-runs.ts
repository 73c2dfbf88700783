import { MAIN_AGENT } from '@/lib/protocol/events';
import { describeSetupEnd } from '@/lib/protocol/setup';
import { cutMiddle } from '@/lib/text/cut';
import type { Reminder } from '@/server/agent/agent';
import { warnOnce } from '@/server/log/warn-once';
import { prompt } from '@/server/platform/prompts';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { needsSetup, readsGeneratedFile } from './needs-setup';
import { type Prerequisite, type SetupRunServices, WorkspaceSetup } from './workspace-setup';

const REMINDER = 'setup';
const COMMAND_CHARS = 2000;
const LOG_CHARS = 4000;

/** Runs each project's set-up command in its workspaces, and has agents' commands wait for it. */
export class SetupRuns implements Extension {
  readonly name = 'setup';
  readonly stage = 'project';
  readonly needsTrust = true;
  readonly #bySession = new WeakMap<Session, WorkspaceSetup>();
  readonly #prerequisites: Prerequisite[] = [];

  constructor(private readonly services: SetupRunServices) {}

  /** Each run in a session begins once this has resolved. */
  waitFor(prerequisite: Prerequisite): void {
    this.#prerequisites.push(prerequisite);
  }

  of(session: Session): WorkspaceSetup {
    const setup =
      this.#bySession.get(session) ?? new WorkspaceSetup(session, this.services, this.#prerequisites);
    this.#bySession.set(session, setup);
    return setup;
  }

  attach(session: Session): () => void {
    const setup = this.of(session);
    return session.workspace.onState(({ phase }) => phase === 'running' && void setup.ensure());
  }

  contribute({ session, agentId }: AgentPlace): Contribution {
    const { database, projects, setups, variables } = this.services;
    const { projectId, baseCommit } = session.row;
    const isCommitted = (path: string): Promise<boolean> => projects.hasEntry(projectId, baseCommit, path);
    const setup = this.of(session);
    const warn: Reminder = async () => {
      warnOnce(database, session.log, (await setups.of(projectId)).warnings);
      return undefined;
    };
    return {
      async prompt() {
        const { command } = (await setups.of(projectId)).inForce;
        const names = variables
          .list(projectId)
          .map(({ name, secret }) => (secret ? `${name} (secret)` : name));
        const sections = [
          command &&
            `# Set-up\n\nBerth runs the project's set-up command once in this workspace, so you need not. Your commands wait until it has ended, except those that only read the repository, such as ls or git log. You are told if it fails.\n\n<command>\n${cutMiddle(command, COMMAND_CHARS)}\n</command>`,
          names.length > 0 && prompt('setup/variables', { names: names.join(', ') }),
        ];
        return sections.filter(Boolean).join('\n\n');
      },
      reminders: agentId === MAIN_AGENT ? [warn, outcomeReminder(setup)] : [],
      async beforeCall(call, { state }) {
        const touches = call.tool.touches(call.input);
        if (needsSetup(call)) await setup.ensure();
        else if ('command' in touches && (await setup.begin())) {
          if (await readsGeneratedFile(touches.command, state.cwd, isCommitted)) await setup.ensure();
        }
        return undefined;
      },
    };
  }
}

/** Success goes without saying, unless the agent has heard of a failure. */
function outcomeReminder(setup: WorkspaceSetup): Reminder {
  return ({ reminders }) => {
    const { ended } = setup;
    const told = reminders.get(REMINDER);
    if (!ended || ended.seq < (told?.seq ?? 0)) return undefined;
    if (ended.exitCode === 0)
      return told && { kind: REMINDER, text: "The project's set-up command was run again, and succeeded." };
    return {
      kind: REMINDER,
      text: `The project's set-up command ${describeSetupEnd(ended)}, so the workspace may lack packages or generated files. If your task needs them, mend what you can or tell the user. Its log:\n\n${cutMiddle(ended.log.trim(), LOG_CHARS) || '(none)'}`,
    };
  };
}
