// What agents are told of the start commands, and can do with them.
import { MAIN_AGENT } from '@/lib/protocol/events';
import { isReadOnly } from '@/lib/protocol/permissions';
import { isUnderWay, type StartCommand } from '@/lib/protocol/start';
import { cutLine, tailOf } from '@/lib/text/cut';
import type { Reminder } from '@/server/agent/agent';
import { stillTold } from '@/server/agent/reminders';
import { type Followed, type Jobs, jobTools } from '@/server/features/jobs';
import { prompt } from '@/server/platform/prompts';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { ToolFailure } from '@/server/tools/tool';
import type { ValidCall } from '@/server/tools/tool-runner';
import type { SessionStart } from './session-start';

const LISTED = 'start-commands';
const FAILED = 'start-failed';
const OUTPUT_CHARS = 3000;
/** How long a call that names an app's address waits for the app. */
const PORT_WAIT_MS = 60_000;
const LOCAL_PORT = /\b(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d+)/g;

export function contributeStart(place: AgentPlace, start: SessionStart, jobs: Jobs): Contribution {
  const { session, agentId, gate } = place;
  return {
    replacements: jobTools(jobs.of(session), async (name, signal) => {
      const command = await start.find(name);
      if (!command) return undefined;
      await start.wake(signal);
      return followed(place, start, command);
    }),
    prompt: async ({ has }) => sectionOf(await start.commands(), agentId === MAIN_AGENT && has('KillShell')),
    reminders: agentId === MAIN_AGENT ? [changedCommands(session, start), failures(start)] : [],
    async receive(receipt) {
      await start.commands();
      return receipt;
    },
    async beforeCall(call, { signal }) {
      // The read-only scope has a network of its own, where the app is not.
      if (!isReadOnly(gate.policy)) await waitForPorts(start, portsIn(call), signal);
      return undefined;
    },
  };
}

function listOf(commands: StartCommand[]): string {
  const lines = commands.map(
    ({ name, command, port }) =>
      `- ${name}${port ? `, at http://localhost:${port}` : ''}: ${cutLine(command, 300)}`,
  );
  return `<commands>\n${lines.join('\n')}\n</commands>`;
}

function sectionOf(commands: StartCommand[], withTools: boolean): string {
  if (commands.length === 0) return '';
  const tools = withTools ? prompt('start/tools') : '';
  return prompt('start/commands', { list: listOf(commands), tools }).trimEnd();
}

/** The system prompt is frozen, and a maintainer may change them during a session. */
function changedCommands({ log }: Session, start: SessionStart): Reminder {
  return (state) => {
    const { configuration } = state;
    const commands = start.known;
    if (!configuration || commands.length === 0) return undefined;
    if (
      (stillTold(state, LISTED)?.text ?? configuration.system).includes(
        log.mask.secrets().mask(listOf(commands)),
      )
    )
      return undefined;
    const section = sectionOf(
      commands,
      configuration.tools.some(({ name }) => name === 'KillShell'),
    );
    const text = `The project's start commands have changed. A new or changed one takes effect when it or the sandbox is next started.\n\n${section}`;
    return { kind: LISTED, text };
  };
}

function failures(start: SessionStart): Reminder {
  return ({ reminders }) => {
    const told = reminders.get(FAILED)?.seq ?? 0;
    const untold = start.runs.filter(({ status, endedAt = 0 }) => status === 'failed' && endedAt >= told);
    return Promise.all(
      untold.map(async ({ start: command }) => {
        const output = tailOf((await start.read(command.name, false)).trim(), OUTPUT_CHARS);
        const ending = output && `\n\nThe end of its output:\n\n${output}`;
        return { kind: FAILED, text: `${sentenceOf(start, command)}${ending}` };
      }),
    );
  };
}

function sentenceOf(start: SessionStart, command: StartCommand): string {
  const { name, status, detail } = start.stateOf(command);
  const state = status === 'failed' ? 'has failed' : `is ${status}`;
  return `The start command ${name} ${state}.${detail ? ` ${detail}` : ''}`;
}

function followed({ agentId, gate }: AgentPlace, start: SessionStart, command: StartCommand): Followed {
  const { name } = command;
  const requireRight = (): void => {
    if (agentId !== MAIN_AGENT)
      throw new ToolFailure('Only the main agent stops or restarts a start command.');
    if (isReadOnly(gate.policy))
      throw new ToolFailure(
        'A start command cannot be stopped or restarted while the workspace is read-only.',
      );
  };
  return {
    running: () => isUnderWay(start.stateOf(command)),
    state: () => sentenceOf(start, command),
    read: () => start.read(name, true),
    until: (condition, signal) => start.until(name, condition, signal),
    async stop() {
      requireRight();
      await start.stop(name);
    },
    async restart(signal) {
      requireRight();
      await start.restart(name);
      await waitForPorts(start, command.port ? [command.port] : [], signal);
    },
  };
}

function portsIn({ tool, input }: ValidCall): number[] {
  const touches = tool.touches(input);
  const url = typeof input === 'object' && input !== null && 'url' in input ? input.url : undefined;
  const text = 'command' in touches ? touches.command : url;
  return typeof text === 'string' ? [...text.matchAll(LOCAL_PORT)].map(([, port]) => Number(port)) : [];
}

/** A refused connection would send the agent looking for a fault, or starting a second copy. */
async function waitForPorts(start: SessionStart, ports: number[], stop: AbortSignal): Promise<void> {
  if (ports.length === 0) return;
  const wanted = (await start.commands()).filter(({ port }) => port && ports.includes(port));
  const limit = AbortSignal.timeout(PORT_WAIT_MS);
  const signal = AbortSignal.any([stop, limit]);
  // Whatever goes wrong here, the call meets it too, and says so.
  await Promise.allSettled(
    wanted.map(async ({ name, port }) => {
      await start.wake(signal);
      if (!limit.aborted) await start.until(name, { port }, signal);
    }),
  );
}
