import { z } from 'zod';
import type { Author } from '@/lib/protocol/accounts';
import type { ModelStatus } from '@/lib/protocol/installation';
import {
  BUILT_IN_ENDPOINT,
  type EndpointChanges,
  type EndpointTrial,
  type ModelEndpoint,
  type LocalServer,
  type NewEndpoint,
  type OfferedModels,
  type TrialResults,
} from '@/lib/protocol/models';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import {
  deleteModelEndpoint,
  listModelEndpoints,
  listModelProfiles,
  saveModelEndpoint,
  saveModelProfile,
} from '@/server/db/model-endpoints';
import { readPolicy, savePolicy } from '@/server/db/policies';
import { newId } from '@/server/platform/ids';
import { notFound, Refusal } from '@/server/platform/refusal';
import { localServers, offeredModels } from './discovery';
import { withChanges } from './endpoint-changes';
import { blankRow, type ConfiguredEndpoint, configure, type Surroundings } from './endpoint-config';
import type { EndpointModel } from './endpoint-model';
import { ProfileStore } from './profile';
import { type Opening, tryModel } from './trial';

const POLICY = { topic: 'models', schema: z.object({ defaultId: z.string().default(BUILT_IN_ENDPOINT) }) };

export interface Installation extends Omit<Surroundings, 'profiles'> {
  /** What is learnt of a model then stays in memory. */
  readOnly?: boolean;
}

const modelsOf = ({ models }: ConfiguredEndpoint): EndpointModel[] => [...new Set(Object.values(models))];

/** The installation's model endpoints. A change is audited, and applies from each agent's next step. */
export class Endpoints {
  // Kept between calls, for their open connections.
  readonly #all = new Map<string, ConfiguredEndpoint>();
  readonly #stored = new Set<string>();
  readonly #surroundings: Surroundings;

  constructor(
    private readonly database: Database,
    { vault, settings, readOnly }: Installation,
  ) {
    const profiles = new ProfileStore(listModelProfiles(database), (row) => {
      if (!readOnly) saveModelProfile(database, row);
    });
    this.#surroundings = { vault, settings, profiles };
    const rows = listModelEndpoints(database);
    for (const row of [blankRow(BUILT_IN_ENDPOINT), ...rows])
      this.#all.set(row.id, configure(row, this.#surroundings));
    for (const { id } of rows) this.#stored.add(id);
  }

  get defaultId(): string {
    return readPolicy(this.database, POLICY).defaultId;
  }

  /** For a session's work, take models from `Models`, which checks the project and the budget. */
  find(id: string): ConfiguredEndpoint | undefined {
    return this.#all.get(id);
  }

  list(): ModelEndpoint[] {
    return [...this.#all.keys()].map((id) => this.describe(id));
  }

  describe(id: string): ModelEndpoint {
    const endpoint = this.#require(id);
    const profiles = modelsOf(endpoint).map(({ known }) => known.report());
    const unpriced = profiles.filter(({ price }) => !price).map(({ model }) => model);
    return {
      ...endpoint.facts,
      profiles,
      unpriced,
      isDefault: id === this.defaultId,
      stored: this.#stored.has(id),
    };
  }

  /** Of the default endpoint. */
  status(): ModelStatus {
    const { facts, models } = this.#require(this.defaultId);
    const source = this.#stored.has(facts.id) ? 'stored' : 'environment';
    return {
      configured: facts.ready,
      source: facts.ready ? source : 'none',
      baseUrl: facts.baseUrl,
      model: facts.model,
      contextTokens: models.main.contextTokens,
    };
  }

  /** It becomes the default if the default has no key. */
  add(settings: NewEndpoint, person: Author): ModelEndpoint {
    const endpoint = withChanges(blankRow(newId()), settings, this.#surroundings);
    this.#save(endpoint, 'endpoint.added', person, settings);
    if (!this.status().configured) this.makeDefault(endpoint.row.id, person);
    return this.describe(endpoint.row.id);
  }

  change(id: string, changes: EndpointChanges, person: Author): ModelEndpoint {
    this.#save(
      withChanges(this.#require(id).row, changes, this.#surroundings),
      'endpoint.changed',
      person,
      changes,
    );
    return this.describe(id);
  }

  makeDefault(id: string, person: Author): void {
    const { name, ready } = this.#require(id).facts;
    if (!ready) throw new Refusal(409, 'key_needed', `Enter the API key of ${name} first.`);
    this.#audited('endpoint.made_default', name, person, { endpointId: id }, () =>
      savePolicy(this.database, POLICY, { defaultId: id }),
    );
  }

  /** The built-in endpoint goes back to what the environment says. */
  remove(id: string, person: Author): void {
    const { name, baseUrl } = this.#require(id).facts;
    const builtIn = id === BUILT_IN_ENDPOINT;
    if (!builtIn && id === this.defaultId) {
      throw new Refusal(
        409,
        'default_endpoint',
        `${name} is the default. Make another endpoint the default first.`,
      );
    }
    this.#audited(
      builtIn ? 'endpoint.reset' : 'endpoint.deleted',
      name,
      person,
      { endpointId: id, baseUrl },
      () => deleteModelEndpoint(this.database, id),
    );
    this.#stored.delete(id);
    if (builtIn) this.#all.set(id, configure(blankRow(id), this.#surroundings));
    else this.#all.delete(id);
  }

  /** Tries each model of the endpoint as it would be with these settings. Only their profiles are stored. */
  async test(trial: EndpointTrial, opening: Opening, signal: AbortSignal): Promise<TrialResults> {
    if (trial.id === undefined && trial.model === undefined) {
      throw new Refusal(400, 'invalid_request', "Give an endpoint's `id`, or a `baseUrl` and a `model`.");
    }
    const results: TrialResults['results'] = [];
    // In turn, since a local server has room for one model at a time.
    for (const model of modelsOf(this.#unsaved(trial))) results.push(await tryModel(model, opening, signal));
    return { results };
  }

  offeredModels(trial: EndpointTrial, signal: AbortSignal): Promise<OfferedModels> {
    return offeredModels(this.#unsaved(trial).endpoint, this.#surroundings.settings.network, signal);
  }

  localServers(): Promise<LocalServer[]> {
    return localServers(this.#surroundings.settings.model.localPorts);
  }

  #unsaved({ id, ...changes }: EndpointTrial): ConfiguredEndpoint {
    const row = id === undefined ? blankRow(newId()) : this.#require(id).row;
    return withChanges(row, changes, this.#surroundings);
  }

  #require(id: string): ConfiguredEndpoint {
    const endpoint = this.#all.get(id);
    if (!endpoint) throw notFound('model endpoint');
    return endpoint;
  }

  #save(
    endpoint: ConfiguredEndpoint,
    action: string,
    person: Author,
    { apiKey, ...changes }: EndpointChanges,
  ): void {
    const { id, name, baseUrl } = endpoint.facts;
    const namesake = (other: ModelEndpoint): boolean =>
      other.id !== id && other.name.toLowerCase() === name.toLowerCase();
    if (changes.name !== undefined && this.list().some(namesake)) {
      throw new Refusal(409, 'name_taken', `There is already an endpoint named ${name}.`);
    }
    const edits = (changes.profiles ?? []).map(({ model, profile }) => {
      const { known } = modelsOf(endpoint).find((each) => each.name === model) ?? {};
      if (!known) throw new Refusal(400, 'unknown_model', `"${model}" is not one of this endpoint's models.`);
      return () => known.edit(profile);
    });
    const details = { ...changes, endpointId: id, baseUrl, keyEntered: apiKey !== undefined };
    this.#audited(action, name, person, details, () => saveModelEndpoint(this.database, endpoint.row));
    // A window that an admin has just entered is newer than any that was learnt.
    const before = this.#all.get(id)?.row.contextTokens;
    if (before !== undefined && endpoint.row.contextTokens !== null && endpoint.row.contextTokens !== before)
      for (const { known } of modelsOf(endpoint)) known.forget('contextTokens');
    for (const edit of edits) edit();
    this.#all.set(id, endpoint);
    this.#stored.add(id);
  }

  #audited(
    action: string,
    subject: string,
    person: Author,
    details: Record<string, unknown>,
    write: () => void,
  ): void {
    this.database.transaction(() => {
      write();
      recordAudit(this.database, { category: 'settings', action, subject, person, details });
    });
  }
}
