import { runCommand, stopCommand } from '@/lib/executor/commands';
import { findPaths, writeFile } from '@/lib/executor/files';
import { OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { type EventOf, type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { describeSetupEnd, type SessionSetup, type SetupEnd } from '@/lib/protocol/setup';
import { tailOf } from '@/lib/text/cut';
import { eventsOfTypes } from '@/server/db/events';
import type { Core } from '@/server/feature';
import type { LogListener } from '@/server/log/session-log';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { SandboxError } from '@/server/sandbox/sandbox';
import { agentSandbox } from '@/server/session/agent-sandbox';
import type { Session } from '@/server/session/session';
import { sessionGate } from '@/server/session/session-gate';
import { runStoppable } from '@/server/tools/stoppable';
import type { AgentSandbox } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import { adopt, NOTES } from './prepared-files';
import { SETUP_LIMIT_MS, SETUP_LOG_CHARS } from './prepared-run';
import type { PreparedWorkspaces } from './prepared-workspaces';
import type { ProjectSetups } from './project-setups';
import type { Variables } from './variables';

/** It lives and dies with the workspace's files, which a session's log does not. */
const MARKER = `${STATE_FOLDER}/set-up`;

export interface SetupRunServices extends Pick<Core, 'database' | 'projects' | 'ruleBook'> {
  prepared: PreparedWorkspaces;
  setups: ProjectSetups;
  variables: Variables;
  onOutput: (sessionId: string) => void;
}

export type Prerequisite = (session: Session, signal: AbortSignal) => Promise<unknown>;

type Ending = SetupEnd & { log: string };

/** The set-up command of one session's workspace. */
export class WorkspaceSetup {
  /** The latest run's end, if it has one. */
  ended?: EventOf<'setup.ended'>;
  #started?: EventOf<'setup.started'>;
  #running?: { stop: AbortController; log: string };
  /** These two never reject. */
  #looking?: Promise<void>;
  #done?: Promise<void>;

  constructor(
    private readonly session: Session,
    private readonly services: SetupRunServices,
    private readonly prerequisites: readonly Prerequisite[],
  ) {
    const note: LogListener = (event) => {
      if (event.type === 'setup.started') [this.#started, this.ended] = [event, undefined];
      if (event.type === 'setup.ended') this.ended = event;
    };
    eventsOfTypes(services.database, session.id, ['setup.started', 'setup.ended']).forEach(note);
    session.log.subscribe(note);
    session.onClose(() => this.#running?.stop.abort());
    session.authority.onEnforce(async () => {
      if (this.#running && session.authority.obstacle(this.#started?.userId)) await this.stop();
    });
    if (this.#started && !this.ended)
      this.#record({ outcome: 'lost', exitCode: null, log: 'The server stopped while it ran.' });
  }

  async describe(): Promise<SessionSetup> {
    const command = await this.#command();
    const [started, ended] = [this.#started, this.ended];
    const run = started && {
      command: started.command,
      startedAt: started.at,
      log: ended?.log ?? this.#running?.log ?? '',
      end: ended && { outcome: ended.outcome, exitCode: ended.exitCode },
    };
    return { command, run };
  }

  /** Runs it unless this workspace has had it, and resolves when no run is under way. */
  async ensure(): Promise<void> {
    await this.begin();
    await this.#done;
  }

  /** Starts it unless this workspace has had it, and says whether a run is under way. */
  async begin(): Promise<boolean> {
    this.#looking ??= this.#logged(this.#startIfDue()).finally(() => (this.#looking = undefined));
    await this.#looking;
    return this.#running !== undefined;
  }

  /** Resolves once it has started. */
  async runAgain(userId: string): Promise<void> {
    const command = await this.#command();
    this.session.authority.requireOwner();
    if (!command) throw new Refusal(409, 'no_setup', 'This project has no set-up command.');
    if (this.#running) throw new Refusal(409, 'setup_running', 'The set-up command is running already.');
    await this.#claim();
    // Waking the sandbox has begun a look at the marker, and that may have started the first run.
    await this.#looking;
    if (!this.#running) this.#start(command, userId);
  }

  /** Resolves once its end is stored. */
  async stop(): Promise<void> {
    this.#running?.stop.abort();
    await this.#done;
  }

  async #command(): Promise<string | undefined> {
    // It would run a pull request's code with the project's secrets.
    if (!this.session.row.trusted) return undefined;
    return (await this.services.setups.of(this.session.row.projectId)).inForce.command;
  }

  #logged(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => {
      // A sandbox that cannot start says so itself, and the set-up stays due.
      if (!(error instanceof SandboxError) && !this.session.closed)
        logger.error({ err: error, session: this.session.id }, 'The set-up command could not be run');
    });
  }

  async #startIfDue(): Promise<void> {
    const command = await this.#command();
    // Anyone who looks at the files wakes the sandbox. The set-up then stays due.
    if (!command || this.session.authority.obstacle()) return;
    const { workspace, log, row } = this.session;
    const { found } = await workspace.call(findPaths, { paths: [MARKER, NOTES] });
    const [hadIt, isCopy] = found.map(({ missing }) => missing === 0);
    if (hadIt) return;
    const origin = isCopy ? await adopt(workspace, command) : undefined;
    if (!(await this.#claim()) || this.#running || this.session.closed) return;
    if (origin === undefined) return this.#start(command);
    const ending = { outcome: 'exited', exitCode: 0 } as const;
    log.append(MAIN_AGENT, [
      { type: 'setup.started', command },
      { type: 'setup.ended', ...ending, log: this.services.prepared.logFor(row.projectId, origin) },
    ]);
  }

  #start(command: string, userId?: string): void {
    this.#done = this.#logged(this.#run(command, userId));
  }

  /** Whether this is the workspace's first run. */
  async #claim(): Promise<boolean> {
    try {
      await this.session.workspace.call(
        writeFile,
        { path: MARKER, expectedHash: null },
        { body: new Uint8Array() },
      );
      return true;
    } catch (error) {
      if (!(error instanceof OperationFailure)) throw error;
      // Where the marker cannot be written, as on a full disk, the log decides.
      return error.code !== 'exists' && !this.#started;
    }
  }

  async #run(command: string, userId?: string): Promise<void> {
    const { session } = this;
    if (session.closed) return;
    session.log.append(MAIN_AGENT, [{ type: 'setup.started', command }], userId);
    const running = { stop: new AbortController(), log: '' };
    this.#running = running;
    // A session that is watched stays in memory.
    const release = session.hold();
    const add = (text: string, last = false): void => {
      running.log = tailOf(running.log + session.log.mask.piece('set-up', text, { last }), SETUP_LOG_CHARS);
      this.services.onOutput(session.id);
    };
    const { signal } = running.stop;
    try {
      const ending = await this.#execute(command, signal, add).catch((error: unknown): Ending => {
        const log = withNotes(running.log.trimEnd(), !signal.aborted && messageOf(error));
        return { outcome: signal.aborted ? 'stopped' : 'lost', exitCode: null, log };
      });
      add('', true);
      if (!session.closed) this.#record(ending);
    } finally {
      this.#running = undefined;
      release();
    }
  }

  async #execute(command: string, signal: AbortSignal, show: (text: string) => void): Promise<Ending> {
    for (const prerequisite of this.prerequisites) await orAbort(prerequisite(this.session, signal), signal);
    const { result, expired, notes } = await runStoppable(
      { sandbox: this.#sandbox(), signal },
      SETUP_LIMIT_MS,
      {
        stop: stopCommand,
        run({ id, executor, env }, call) {
          const onProgress = ({ text }: { text: string }): void => {
            show(text);
            call.started();
          };
          return executor.call(
            runCommand,
            { id, command, cwd: WORKSPACE, env },
            { signal: call.signal, onProgress },
          );
        },
      },
    );
    const { exitCode, output } = result;
    const cut = exitCode === null && (signal.aborted ? 'stopped' : expired && 'timed_out');
    return { outcome: cut || 'exited', exitCode, log: withNotes(output.trimEnd(), ...notes) };
  }

  /** Writable in every mode, since the command is a maintainer's. Its connections are judged like the agent's. */
  #sandbox(): AgentSandbox {
    const { session } = this;
    const { ruleBook, variables } = this.services;
    const { workspace, network } = session;
    const gate = sessionGate(ruleBook, session);
    const environment = (): Promise<Record<string, string>> => variables.environment(session);
    return agentSandbox({
      workspace,
      readOnly: workspace,
      isReadOnly: () => false,
      network,
      gate,
      environment,
    });
  }

  #record(ending: Ending): void {
    const text = `The set-up command ${describeSetupEnd(ending)}. The session goes on, and the log is under Set-up.`;
    const notice: EventPayload[] =
      ending.exitCode === 0 ? [] : [{ type: 'notice.posted', level: 'warning', text }];
    this.session.log.append(MAIN_AGENT, [{ type: 'setup.ended', ...ending }, ...notice]);
  }
}
