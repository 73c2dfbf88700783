import type { Author } from '@/lib/protocol/accounts';
import type { ModelChoice, ModelSize, ProjectModels, SessionModel } from '@/lib/protocol/models';
import type { Meter } from '@/lib/protocol/spending';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findAllowedEndpoints, saveAllowedEndpoints } from '@/server/db/model-endpoints';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { Refusal } from '@/server/platform/refusal';
import { requireBudget } from './budget';
import type { ConfiguredEndpoint } from './endpoint-config';
import { Endpoints, type Installation } from './endpoints';
import { type Model, ModelError } from './model';

const CHOOSE_ANOTHER = 'Choose another model below the message box, then send a message.';
const DELETED = `This session's model endpoint was deleted. ${CHOOSE_ANOTHER}`;

/** Why nothing may be spent for the session's owner, if that is so. */
type ObstacleToWork = (session: SessionRow) => string | undefined;

export function openModels(
  { database, ...surroundings }: { database: Database } & Installation,
  obstacleToWork: ObstacleToWork,
): Models {
  return new Models(database, new Endpoints(database, surroundings), obstacleToWork);
}

/** Which models a project and a session may use. A session never moves to another endpoint by itself. */
export class Models {
  /** By project, since every step asks several times. */
  readonly #allowed = new Map<string, string[] | undefined>();

  constructor(
    private readonly database: Database,
    readonly endpoints: Endpoints,
    private readonly obstacleToWork: ObstacleToWork,
  ) {}

  /**
   * The one source of models for a session's agents and chores: its chosen model, or the one of this size at
   * its endpoint. Every attempt first checks the project's endpoints, the owner's authority and the caps.
   * Never throws; `reply` rejects. Ask again for each call, since the choice can change.
   */
  forSession(session: SessionRow, size: ModelSize = session.modelSize): Model {
    const model = this.endpoints.find(session.endpointId)?.models[size];
    if (!model) {
      const unusable = new ModelError('endpoint_deleted', DELETED);
      return {
        endpoint: '',
        name: 'No model',
        contextTokens: 0,
        unusable,
        reply: () => Promise.reject(unusable),
      };
    }
    const beforeAttempt = (): void => {
      const refusal = this.#refusalFor(session);
      if (refusal) throw refusal;
      // The session may have been handed over since an earlier attempt.
      const payer = findSession(this.database, session.id) ?? session;
      const obstacle = this.obstacleToWork(payer);
      if (obstacle) throw new ModelError('no_authority', obstacle);
      requireBudget(this.database, payer, this.unitOf(session, size));
    };
    // A project that forbids the endpoint has nothing asked of it, and no history fitted to it.
    const forbidden = this.#refusalFor(session);
    return {
      ...model,
      ...(forbidden && { unusable: forbidden, prepare: undefined }),
      reply: (request, options) => model.reply(request, { ...options, beforeAttempt }),
    };
  }

  describe(session: SessionRow): SessionModel {
    const { name, contextTokens } = this.forSession(session);
    const problem = this.#refusalFor(session)?.message;
    return { endpointId: session.endpointId, size: session.modelSize, name, contextTokens, problem };
  }

  /** What caps the session's model. */
  unitOf(session: SessionRow, size: ModelSize = session.modelSize): Meter['unit'] {
    const model = this.endpoints.find(session.endpointId)?.models[size];
    return model && !model.known.price ? 'tokens' : 'usd';
  }

  /** Fills in the project's default, and refuses an endpoint that is named but not allowed. */
  choose(projectId: string, { endpointId, size = 'main' }: Partial<ModelChoice> = {}): ModelChoice {
    if (endpointId === undefined) return { endpointId: this.ofProject(projectId).defaultId, size };
    const { name } = this.#named(endpointId).facts;
    if (!this.#allows(projectId, endpointId)) {
      throw new Refusal(403, 'endpoint_forbidden', `This project does not allow the model endpoint ${name}.`);
    }
    return { endpointId, size };
  }

  ofProject(projectId: string): ProjectModels {
    const only = findAllowedEndpoints(this.database, projectId);
    const endpoints = this.endpoints.list().map(({ id, name, model, smallModel, ready }) => {
      return { id, name, model, smallModel, ready, allowed: only?.includes(id) ?? true };
    });
    const usable = endpoints.filter(({ allowed, ready }) => allowed && ready);
    const { defaultId } = this.endpoints;
    // A default that is allowed stays the default without a key: no other endpoint stands in for it unasked.
    const preferred = endpoints.find(({ id, allowed }) => allowed && id === defaultId) ?? usable[0];
    return { restricted: only !== undefined, defaultId: preferred?.id ?? only?.[0] ?? defaultId, endpoints };
  }

  /** Null allows every endpoint. */
  restrict(project: { id: string; name: string }, ids: string[] | null, person: Author): void {
    const allowed = ids && [...new Set(ids)];
    const names = allowed?.map((id) => this.#named(id).facts.name) ?? 'all';
    this.database.transaction(() => {
      saveAllowedEndpoints(this.database, project.id, allowed);
      recordAudit(this.database, {
        category: 'settings',
        action: 'project.endpoints_changed',
        subject: project.name,
        projectId: project.id,
        person,
        details: { allowed: names },
      });
    });
    this.#allowed.delete(project.id);
  }

  #named(id: string): ConfiguredEndpoint {
    const endpoint = this.endpoints.find(id);
    if (!endpoint)
      throw new Refusal(400, 'unknown_endpoint', `There is no model endpoint with the id "${id}".`);
    return endpoint;
  }

  #allows(projectId: string, endpointId: string): boolean {
    if (!this.#allowed.has(projectId))
      this.#allowed.set(projectId, findAllowedEndpoints(this.database, projectId));
    return this.#allowed.get(projectId)?.includes(endpointId) ?? true;
  }

  #refusalFor({ projectId, endpointId }: SessionRow): ModelError | undefined {
    const name = this.endpoints.find(endpointId)?.facts.name;
    if (name === undefined) return new ModelError('endpoint_deleted', DELETED);
    if (this.#allows(projectId, endpointId)) return undefined;
    return new ModelError(
      'endpoint_forbidden',
      `This project does not allow the model endpoint ${name}. ${CHOOSE_ANOTHER}`,
    );
  }
}
