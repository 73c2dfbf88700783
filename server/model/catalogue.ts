// Models' windows and prices, from the catalogue that `@pydantic/genai-prices` ships. Nothing is fetched.
import {
  calcPrice,
  findProvider,
  type ModelPrice as Rates,
  type PriceCalculation,
} from '@pydantic/genai-prices';
import type { Usage } from '@/lib/protocol/content';
import type { ModelPrice } from '@/lib/protocol/models';
import type { Preset } from './presets';

/** US dollars per million tokens, perhaps more once the whole prompt is longer than a tier's start. */
type Rate = NonNullable<Rates[string]>;

export interface Price {
  input: Rate;
  output: Rate;
  cacheRead: Rate;
  cacheWrite: Rate;
}

const CACHE_WRITE_FACTOR = 1.25;
const USD_PER_SEARCH = 0.01;

/** Newer than the catalogue. */
const UNLISTED: ModelPrice[] = [
  { model: 'claude-fable-5-2', input: 8, output: 40, cacheRead: 0.2 },
  { model: 'claude-opus-5-6', input: 4, output: 20, cacheRead: 0.2 },
  { model: 'claude-sonnet-5-6', input: 2, output: 10, cacheRead: 0.2 },
];

// Gateways decorate the name: `anthropic/claude-sonnet-5.6`, `us.anthropic.claude-haiku-4-5-20251001-v1:0`.
const CLAUDE_NAME = /(?:^|[/.])claude-([a-z]+)-(\d+)(?:[-.](\d{1,2}))?(?!\d)/;

export interface Claude {
  name: string;
  /** 4.6 for `claude-opus-4-6`. */
  version: number;
}

/** Some providers answer to Claude's names with models of their own. */
export function claudeIn(name: string, preset?: Preset): Claude | undefined {
  const [, line, major, minor = '0'] = CLAUDE_NAME.exec(name) ?? [];
  if (!line || (preset && !preset.servesClaude)) return undefined;
  return { name: `claude-${line}-${major}-${minor}`, version: Number(`${major}.${minor}`) };
}

/** At an unknown address only Claude is looked up: an open model's name says nothing of its price or window there. */
function entryFor(name: string, preset?: Preset): PriceCalculation | undefined {
  const own = preset?.catalogue && calcPrice({}, name, { providerId: preset.catalogue });
  const claude = claudeIn(name, preset)?.name;
  const makers = (id: string): PriceCalculation | null => calcPrice({}, id, { providerId: 'anthropic' });
  return own || (claude && (makers(claude) ?? makers(claude.replace(/-0$/, '')))) || undefined;
}

export function listedWindow(name: string, preset?: Preset): number | undefined {
  return entryFor(name, preset)?.model.context_window;
}

/** The Claude models that the catalogue has at a provider. */
export function listedClaudes({ catalogue }: Preset): string[] {
  const models = findProvider({ providerId: catalogue })?.models ?? [];
  return models
    .filter(({ id, deprecated }) => !deprecated && claudeIn(id) && !id.startsWith('regional.'))
    .map(({ id }) => id);
}

export function adminsPrice({ input, output, cacheRead, cacheWrite }: ModelPrice): Price {
  return {
    input,
    output,
    cacheRead: cacheRead ?? input,
    cacheWrite: cacheWrite ?? input * CACHE_WRITE_FACTOR,
  };
}

/** At this moment, since some prices go by the date or the hour. */
export function listedPrice(name: string, preset?: Preset): Price | undefined {
  const rates = entryFor(name, preset)?.model_price ?? {};
  const { input_mtok: input, output_mtok: output } = rates;
  if (input !== undefined && output !== undefined) {
    return {
      input,
      output,
      cacheRead: rates.cache_read_mtok ?? input,
      cacheWrite: rates.cache_write_mtok ?? input,
    };
  }
  const unlisted = UNLISTED.find(({ model }) => model === claudeIn(name, preset)?.name);
  return unlisted && adminsPrice(unlisted);
}

function rateAt(rate: Rate, promptTokens: number): number {
  if (typeof rate === 'number') return rate;
  return rate.tiers.findLast(({ start }) => promptTokens > start)?.price ?? rate.base;
}

export function headline(price: Price | undefined): { input: number; output: number } | undefined {
  return price && { input: rateAt(price.input, 0), output: rateAt(price.output, 0) };
}

export type Tokens = Omit<Usage, 'costUsd'>;

export function promptTokensOf({ inputTokens, cacheReadTokens, cacheWriteTokens }: Tokens): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens;
}

/** The catalogue's own sum takes half a millisecond, which every step would wait for. */
export function priced(tokens: Tokens, price: Price | undefined, searches = 0): Usage {
  if (!price) return { ...tokens, costUsd: null };
  const rate = (kind: keyof Price): number => rateAt(price[kind], promptTokensOf(tokens));
  const perMillion =
    tokens.inputTokens * rate('input') +
    tokens.cacheWriteTokens * rate('cacheWrite') +
    tokens.cacheReadTokens * rate('cacheRead') +
    tokens.outputTokens * rate('output');
  return { ...tokens, costUsd: perMillion / 1e6 + searches * USD_PER_SEARCH };
}
