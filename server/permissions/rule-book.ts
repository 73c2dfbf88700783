import { createHash } from 'node:crypto';
import { MAX_RULES_PER_LIST, type Mode, type RuleSet } from '@/lib/protocol/permissions';
import type { SavedRules } from '@/lib/protocol/rules';
import { differences } from '@/lib/rules/differences';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findRuleSet, type RuleOwner, saveRuleSet } from '@/server/db/rule-sets';
import { findSession } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import { Listeners } from '@/server/platform/listeners';
import { Refusal } from '@/server/platform/refusal';
import { type Repositories, RepositoryLayer, type RepositorySettings } from './repository-layer';
import { compileRules, type Layers, type Rules } from './rules/compile';
import { RuleSyntaxError } from './rules/rule';
import { ToolCatalogue } from './tool-catalogue';
import { Trust } from './trust';

const MAX_CACHED_SESSIONS = 1000;

/** Refuses with 400, naming the first rule that cannot be parsed. */
export function requireParsable(layers: Layers): Rules {
  try {
    return compileRules(layers);
  } catch (error) {
    throw error instanceof RuleSyntaxError ? new Refusal(400, 'invalid_rule', error.message) : error;
  }
}

type Place = { projectId?: string; sessionId?: string };

/** The layers of rules that apply to each session. */
export class RuleBook {
  readonly tools = new ToolCatalogue();
  readonly trust: Trust;
  readonly repository: RepositoryLayer;
  readonly #compiled = new Map<string, { settings: RepositorySettings; rules: Rules }>();
  readonly #listeners = new Listeners();

  constructor(
    private readonly database: Database,
    repositories: Repositories,
  ) {
    this.trust = new Trust(database);
    this.repository = new RepositoryLayer(repositories, this.trust, this.tools);
    this.trust.onChange(() => this.#changed());
    repositories.onFetched(() => this.#changed());
  }

  get(owner: RuleOwner): SavedRules {
    const { allow, ask, deny, maintainerOnly = [] } = findRuleSet(this.database, owner);
    const rules = { allow, ask, deny, maintainerOnly };
    return {
      ...rules,
      version: createHash('sha256').update(JSON.stringify(rules)).digest('hex').slice(0, 16),
    };
  }

  /** Without `maintainerOnly`, the ask rules that stay keep their mark. */
  save(owner: RuleOwner, change: RuleSet & { version?: string }, userId: string): void {
    const before = this.get(owner);
    if (change.version !== undefined && change.version !== before.version) {
      throw new Refusal(409, 'rules_changed', 'Someone changed these rules after you read them.');
    }
    const { allow, ask, deny } = change;
    const maintainerOnly =
      change.maintainerOnly ?? before.maintainerOnly.filter((rule) => ask.includes(rule));
    const rules = { allow, ask, deny, maintainerOnly };
    requireStorable(owner, rules);

    const { added, removed } = differences(before, rules);
    const summary = [...added.map((rule) => `added ${rule}`), ...removed.map((rule) => `removed ${rule}`)];
    this.database.transaction(() => {
      saveRuleSet(this.database, owner, rules);
      if (summary.length === 0) return;
      recordAudit(this.database, {
        category: 'rules',
        action: 'rules.changed',
        subject:
          summary.slice(0, 3).join(', ') + (summary.length > 3 ? ` and ${summary.length - 3} more` : ''),
        person: findUser(this.database, userId),
        ...this.#placeOf(owner),
        layer: owner.layer,
        details: { added, removed },
      });
    });
    this.#changed();
  }

  allow(owner: RuleOwner, added: string[], userId: string): void {
    const rules = this.get(owner);
    this.save(owner, { ...rules, allow: [...new Set([...rules.allow, ...added])] }, userId);
  }

  async rulesFor({ id, projectId }: { id: string; projectId: string }): Promise<Rules> {
    const settings = await this.repository.settingsOf(projectId);
    const known = this.#compiled.get(id);
    if (known?.settings === settings) return known.rules;
    const rules = compileRules(this.#layers({ projectId, sessionId: id }, settings));
    if (this.#compiled.size >= MAX_CACHED_SESSIONS) this.#compiled.clear();
    this.#compiled.set(id, { settings, rules });
    return rules;
  }

  /** The owner's own layer, and those that apply wherever it does. */
  async layersAround(owner: RuleOwner): Promise<Layers> {
    const place = this.#placeOf(owner);
    return this.#layers(
      place,
      place.projectId ? await this.repository.settingsOf(place.projectId) : undefined,
    );
  }

  /** The repository's `defaultMode`, once a maintainer has trusted it. */
  async defaultModeOf(projectId: string): Promise<Mode | undefined> {
    return this.repository.inForce(projectId, await this.repository.settingsOf(projectId)).defaultMode;
  }

  /** Returns the function that unsubscribes. */
  onChange(listener: () => void): () => void {
    return this.#listeners.subscribe(listener);
  }

  #layers({ projectId, sessionId }: Place, settings: RepositorySettings | undefined): Layers {
    const layers: Layers = { organisation: this.get({ layer: 'organisation' }) };
    if (projectId) layers.project = this.get({ layer: 'project', id: projectId });
    if (projectId && settings) layers.repository = this.repository.inForce(projectId, settings).rules;
    if (sessionId) layers.session = this.get({ layer: 'session', id: sessionId });
    return layers;
  }

  #placeOf(owner: RuleOwner): Place {
    if (owner.layer === 'organisation') return {};
    if (owner.layer === 'project') return { projectId: owner.id };
    return { projectId: findSession(this.database, owner.id)?.projectId, sessionId: owner.id };
  }

  #changed(): void {
    this.#compiled.clear();
    this.#listeners.announce();
  }
}

function requireStorable({ layer }: RuleOwner, rules: Required<RuleSet>): void {
  const refuse = (message: string): Refusal => new Refusal(400, 'invalid_rule', message);
  requireParsable({ [layer]: rules });
  if (rules.allow.length > MAX_RULES_PER_LIST) {
    throw refuse(
      `The ${layer} has ${MAX_RULES_PER_LIST} allow rules, which is the limit. Remove some first.`,
    );
  }
  const stray = rules.maintainerOnly.find((rule) => !rules.ask.includes(rule));
  if (stray !== undefined) throw refuse(`${JSON.stringify(stray)} is in maintainerOnly, but not in ask.`);
  if (layer === 'session' && rules.maintainerOnly.length > 0) {
    throw refuse("Only the organisation's and a project's rules can require a maintainer.");
  }
}
