// What a model takes and costs at an endpoint: its API's defaults, then its preset, what was learnt, and an admin's word.
import { isDeepStrictEqual } from 'node:util';
import type { ModelApi, ModelPrice, ModelProfile, ProfileReport } from '@/lib/protocol/models';
import type { ModelProfileRow } from '@/server/db/model-endpoints';
import {
  adminsPrice,
  type Claude,
  claudeIn,
  headline,
  listedPrice,
  listedWindow,
  type Price,
} from './catalogue';
import { addressOf, type Endpoint } from './endpoint';

export type Correction = Partial<ModelProfile>;

const ASSUMED_WINDOW = { claude: 200_000, other: 128_000 };
/** Beyond this a step costs more than it gains, so only an admin raises it. */
const MAX_WORKING_WINDOW = 200_000;
const PRICE_LIFE_MS = 60_000;
const ALLOWANCE_LIFE_MS = 60 * 60_000;

/** Gateways answer with an alias, or with the id of a cloud's inference profile. */
const MAY_BE_CLAUDE = /claude|anthropic|opus|sonnet|haiku|fable|\barn:/i;

const ANY_MODEL: Omit<ModelProfile, 'contextTokens'> = {
  maxOutputTokens: 16_384,
  tools: true,
  images: true,
  thinking: 'none',
  thinkingBack: 'kept',
  caching: false,
  eagerInput: false,
  streamUsage: true,
  outputField: 'max_tokens',
  schemas: 'full',
  callIds: 'any',
  afterResults: 'apart',
  truncates: false,
  parallel: true,
};

const BY_API: Partial<Record<ModelApi, Correction>> = {
  'openai-responses': { thinking: 'adaptive' },
  gemini: { thinking: 'adaptive' },
};

function profileOfClaude({ version }: Claude): Correction {
  return {
    maxOutputTokens: 64_000,
    thinking: version >= 4.6 ? 'adaptive' : 'budget',
    thinkingBack: 'bound',
    caching: true,
    eagerInput: true,
    afterResults: 'together',
  };
}

/** Profiles by address and model, so that one which a test has measured is there when the endpoint is saved. */
export class ProfileStore {
  readonly #rows = new Map<string, ModelProfileRow>();

  constructor(
    rows: ModelProfileRow[] = [],
    private readonly save?: (row: ModelProfileRow) => void,
  ) {
    for (const row of rows) this.#rows.set(`${row.address} ${row.model}`, row);
  }

  /** The same object until it changes. */
  get(address: string, model: string): ModelProfileRow {
    const row = this.#rows.get(`${address} ${model}`) ?? { address, model, learnt: {}, edited: {} };
    this.#rows.set(`${address} ${model}`, row);
    return row;
  }

  set(row: ModelProfileRow): void {
    if (isDeepStrictEqual(row, this.get(row.address, row.model))) return;
    this.save?.(row);
    this.#rows.set(`${row.address} ${row.model}`, row);
  }
}

export interface ModelSettings {
  endpoint: Endpoint;
  name: string;
  /** The admin's. */
  contextTokens?: number;
  prices?: ModelPrice[];
}

interface Facts {
  profile: ModelProfile;
  window: ProfileReport['window'];
  /** Whether the prompt and the most that may be written have to fit the window together. */
  sharesWindow: boolean;
}

/** All that is known of one model at one endpoint. */
export class KnownModel {
  #facts?: { of: ModelProfileRow; allowance?: number; facts: Facts };
  #allowance?: { tokens: number; until: number };
  #lastAnswer?: string;
  #price?: { until: number; answersAs?: string; price?: Price };

  constructor(
    private readonly settings: ModelSettings,
    private readonly store: ProfileStore,
  ) {}

  get #row(): ModelProfileRow {
    return this.store.get(addressOf(this.settings.endpoint), this.settings.name);
  }

  get facts(): Facts {
    const row = this.#row;
    const allowance =
      this.#allowance && this.#allowance.until > Date.now() ? this.#allowance.tokens : undefined;
    if (this.#facts?.of !== row || this.#facts.allowance !== allowance)
      this.#facts = { of: row, allowance, facts: factsOf(this.settings, row, allowance) };
    return this.#facts.facts;
  }

  get price(): Price | undefined {
    const { endpoint, name, prices } = this.settings;
    const { answersAs } = this.facts.profile;
    if (!this.#price || this.#price.until < Date.now() || this.#price.answersAs !== answersAs) {
      const set = prices?.find(({ model }) => model === name);
      const price = set ? adminsPrice(set) : listedPrice(answersAs ?? name, endpoint.preset);
      this.#price = { until: Date.now() + PRICE_LIFE_MS, answersAs, price };
    }
    return this.#price.price;
  }

  report(): ProfileReport {
    const { profile, window } = this.facts;
    return { model: this.settings.name, profile, window, price: headline(this.price) };
  }

  /** What the endpoint says of itself. An admin's word stays above it. */
  learn(stated: Correction): void {
    this.store.set({ ...this.#row, learnt: { ...this.#row.learnt, ...stated } });
  }

  /** What a refusal has shown, whoever said otherwise. */
  correct(shown: Correction): void {
    const { learnt, edited } = this.#row;
    const standing = Object.entries(edited).filter(([field]) => !(field in shown));
    this.store.set({ ...this.#row, learnt: { ...learnt, ...shown }, edited: Object.fromEntries(standing) });
  }

  /** A key's rate limit acts as a window. It is not stored: other keys have their own, and it can be raised. */
  allow(tokens: number): void {
    this.#allowance = { tokens, until: Date.now() + ALLOWANCE_LIFE_MS };
  }

  /** A copy without what a test measures. */
  unmeasured(): ProfileStore {
    const store = new ProfileStore([this.#row]);
    new KnownModel(this.settings, store).forget('contextTokens', 'images', 'tools');
    return store;
  }

  /** What the copy could not measure stays as it was. */
  adopt(copy: KnownModel): void {
    this.#allowance = copy.#allowance;
    const { learnt, edited } = copy.#row;
    const standing = Object.entries(this.#row.edited).filter(
      ([field]) => field in edited || !(field in learnt),
    );
    this.store.set({
      ...this.#row,
      learnt: { ...this.#row.learnt, ...learnt },
      edited: Object.fromEntries(standing),
    });
  }

  forget(...fields: (keyof ModelProfile)[]): void {
    const learnt = { ...this.#row.learnt };
    for (const field of fields) delete learnt[field];
    this.store.set({ ...this.#row, learnt });
  }

  /** Null forgets all. */
  edit(changes: Correction | null): void {
    this.#lastAnswer = undefined;
    const row = this.#row;
    this.store.set(
      changes ? { ...row, edited: { ...row.edited, ...changes } } : { ...row, learnt: {}, edited: {} },
    );
  }

  /**
   * A reply names the model that wrote it. That counts where the name that was asked for misleads, as Claude's does
   * for a model of a provider's own, or says nothing, as a deployment's does.
   */
  answeredBy(model: string): void {
    const { endpoint, name } = this.settings;
    if (model === this.#lastAnswer) return;
    this.#lastAnswer = model;
    const { preset } = endpoint;
    const misleads = !preset && claudeIn(name) && !MAY_BE_CLAUDE.test(model);
    // A variant such as `model:free` answers as the model, whose price is not its own.
    const tellsMore =
      !listedPrice(name, preset) && !name.startsWith(`${model}:`) && listedPrice(model, preset);
    if (misleads || tellsMore) this.learn({ answersAs: model.slice(0, 200) });
    else this.forget('answersAs');
  }
}

function factsOf(
  { endpoint, name, contextTokens: set }: ModelSettings,
  { learnt, edited }: ModelProfileRow,
  allowance = Infinity,
): Facts {
  const { api, preset } = endpoint;
  const served = edited.answersAs ?? learnt.answersAs ?? name;
  const claude = claudeIn(served, preset);
  const sizes: [Facts['window']['source'], number | undefined][] = [
    ['admin', edited.contextTokens],
    ['endpoint', learnt.contextTokens],
    ['admin', set],
    ['catalogue', listedWindow(served, preset) ?? (claude && ASSUMED_WINDOW.claude)],
  ];
  const [told = 'assumed', own = ASSUMED_WINDOW.other] = sizes.find(([, size]) => size !== undefined) ?? [];
  const whole = Math.min(own, allowance);
  const source = whole < own ? 'endpoint' : told;
  const tokens = Math.min(whole, set ?? MAX_WORKING_WINDOW);
  const given = { ...ANY_MODEL, ...BY_API[api], ...preset?.profile, ...(claude && profileOfClaude(claude)) };
  return {
    profile: { ...given, ...learnt, ...edited, contextTokens: whole },
    window: { tokens, source: tokens === set && set < whole ? 'admin' : source },
    sharesWindow: !claude || source === 'endpoint',
  };
}
