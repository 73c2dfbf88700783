import { isReadOnly } from '@/lib/protocol/permissions';
import { inTrouble } from '@/lib/protocol/services';
import type { Due, Reminder } from '@/server/agent/agent';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import type { AgentState } from '@/server/agent/state';
import { obstacleToWork } from '@/server/auth/access';
import { sessionsOfSandboxes } from '@/server/db/sandboxes';
import { findSession } from '@/server/db/sessions';
import { prompt } from '@/server/platform/prompts';
import { describeService } from '@/server/sandbox/service-supervisor';
import type { ServiceSpec } from '@/server/sandbox/services';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import type { ValidCall } from '@/server/tools/tool-runner';
import { type Borrower, lendServices, type LentServices } from './lent-services';
import { type ServicesContext, SessionServices } from './session-services';

const ROSTER = 'services';
const TROUBLE = 'service-trouble';

/** Runs each session's services, and tells its agents of them. */
export class Services implements Extension {
  readonly name = 'services';
  readonly stage = 'project';
  /** Their variables and files may hold the project's secrets. */
  readonly needsTrust = true;
  readonly #bySession = new WeakMap<Session, SessionServices>();

  constructor(private readonly context: ServicesContext & { needsThem(call: ValidCall): boolean }) {}

  of(session: Session): SessionServices {
    const services = this.#bySession.get(session) ?? new SessionServices(session, this.context);
    this.#bySession.set(session, services);
    return services;
  }

  /** Resolves when none of the session's services is starting, with the first trouble. It does not wake the sandbox. */
  ready(session: Session, signal?: AbortSignal): Promise<string | undefined> {
    return this.of(session).ready(signal);
  }

  /** For a back end that starts them with the sandbox. One that is no session's has none. */
  async ofSandbox(sandboxId: string): Promise<ServiceSpec[] | undefined> {
    const { database } = this.context;
    const id = sessionsOfSandboxes(database, [sandboxId]).get(sandboxId)?.session.id;
    const row = id === undefined ? undefined : findSession(database, id);
    if (!row?.trusted || obstacleToWork(database, row)) return undefined;
    return this.ofProject(row.projectId);
  }

  /** Those whose images may be asked for. */
  async ofProject(projectId: string): Promise<ServiceSpec[]> {
    const wanted = await this.context.declaredBy(projectId);
    const checks = await Promise.allSettled(
      wanted.services.map(async ({ image }) => wanted.checkImage?.(image)),
    );
    return wanted.services.filter((_service, at) => checks[at]?.status === 'fulfilled');
  }

  /** See `lendServices`. */
  async lend(projectId: string, borrower: Borrower): Promise<LentServices> {
    const host = this.context.sandboxes.services;
    const wanted = await this.context.declaredBy(projectId);
    if (wanted.services.length === 0) return { hostNames: [], troubles: [] };
    if (host) return lendServices(host, wanted, borrower);
    return {
      hostNames: [],
      troubles: ['The project’s services did not run: they need Docker or Kubernetes.'],
    };
  }

  attach(session: Session): undefined {
    const services = this.of(session);
    session.network.serviceNames = () => services.hostNames();
  }

  contribute({ session, gate }: AgentPlace): Contribution {
    const services = this.of(session);
    return {
      reminders: [this.#roster(services), troubleReminder(services)],
      async receive(receipt) {
        await services.sync();
        return receipt;
      },
      beforeCall: async (call, { signal }) => {
        if ((await services.current()).length === 0 || isReadOnly(gate.policy)) return undefined;
        if (this.context.needsThem(call)) await services.awaitStart(signal);
        return undefined;
      },
    };
  }

  /** Not in the system prompt, which would miss the services that a maintainer adds during the session. */
  #roster(services: SessionServices): Reminder {
    return async (state) => {
      const specs = await services.current();
      if (specs.length === 0 && !stillTold(state, ROSTER)) return undefined;
      const text =
        specs.length === 0
          ? 'The project no longer has services.'
          : this.context.sandboxes.services
            ? prompt('services/services', { services: services.masked(specs.map(lineOf).join('\n')) })
            : prompt('services/no-engine', { names: specs.map(({ name }) => name).join(', ') });
      return unlessTold(state, ROSTER, text);
    };
  }
}

function lineOf({ name, aliases, image, ports }: ServiceSpec): string {
  const numbers = [...new Set(ports.flatMap(({ published, target }) => [published, target]))];
  const others = aliases.length > 0 ? ` (also ${aliases.join(', ')})` : '';
  return `- ${name}${others}: ${image}${numbers.length > 0 ? `, on port ${numbers.join(' and ')}` : ''}`;
}

/** Health goes without saying, unless the agent has heard of trouble. */
function troubleReminder(services: SessionServices): Reminder {
  return (state) => {
    const all = services.supervisor?.services;
    if (!all) return undefined;
    const troubles = services.masked(all.filter(inTrouble).map(describeService).join('\n\n'));
    if (troubles) return unlessTold(state, TROUBLE, prompt('services/trouble', { troubles }));
    if (!stillTold(state, TROUBLE) || all.some(({ phase }) => phase === 'starting')) return undefined;
    return unlessTold(state, TROUBLE, "The session's services are no longer in trouble.");
  };
}

function unlessTold(state: AgentState, kind: string, text: string): Due | undefined {
  return stillTold(state, kind)?.text === systemReminder(kind, text).text ? undefined : { kind, text };
}
