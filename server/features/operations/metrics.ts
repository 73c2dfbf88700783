// No label holds a name, an id or anything else that a person or a model chose, but for the model's own name.
import { statfsSync, statSync } from 'node:fs';
import { count } from 'drizzle-orm';
import type { Hono } from 'hono';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Usage } from '@/lib/protocol/content';
import { type SessionEvent, turnOutcome } from '@/lib/protocol/events';
import { type SessionStatus, sessionStatus } from '@/lib/protocol/sessions';
import type { Auth } from '@/server/auth/auth';
import { bearerToken } from '@/server/auth/callers';
import { sameSecret } from '@/server/auth/random-secrets';
import type { Database } from '@/server/db/database';
import { sessions } from '@/server/db/schema/sessions';
import type { Core } from '@/server/feature';
import type { Model } from '@/server/model/model';
import { packageVersion } from '@/server/platform/package-files';
import { Refusal } from '@/server/platform/refusal';
import type { Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';

/** Counts what sessions do, for Prometheus. Dashboards rely on the names, so they stay. */
export class Metrics implements Extension {
  readonly name = 'metrics';
  readonly stage = 'measure';
  readonly registry = new Registry();
  readonly #turns = this.#counter('turns', 'Turns of all agents that have ended', 'outcome');
  readonly #calls = this.#counter('tool_calls', 'Tool calls that have ended', 'outcome');
  readonly #refusals = this.#counter('tool_refusals', 'Tool calls that a rule, the mode or a person refused');
  readonly #retries = this.#counter('model_retries', 'Model requests that were sent again after a fault');
  readonly #tokens = this.#counter('model_tokens', 'Billed tokens', 'model', 'kind');
  readonly #cost = this.#counter('model_cost_usd', 'The cost of models with a known price', 'model');
  readonly #replies = new Histogram({
    name: 'berth_model_reply_seconds',
    help: "How long an agent waited for a model's whole reply, with retries",
    labelNames: ['model'],
    buckets: [1, 2.5, 5, 10, 20, 40, 80, 160, 320],
    registers: [this.registry],
  });
  readonly #requests = new Histogram({
    name: 'berth_http_request_seconds',
    help: "How long the server took to begin an API request's answer",
    labelNames: ['status'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [this.registry],
  });

  constructor({ settings, database, sandboxes }: Core) {
    collectDefaultMetrics({ register: this.registry });
    // A rate misses the first step of a series that did not begin at zero.
    for (const outcome of turnOutcome.options) this.#turns.inc({ outcome }, 0);
    for (const outcome of ['ok', 'error']) this.#calls.inc({ outcome }, 0);

    this.#gauge('info', 'Always 1', ['version', 'backend'], (gauge) =>
      gauge.set({ version: packageVersion(), backend: sandboxes.status.name }, 1),
    );
    this.#gauge('ready', 'Whether sessions can run', [], (gauge) =>
      gauge.set(Number(sandboxes.status.phase === 'ready')),
    );
    this.#gauge('sessions', 'Stored sessions', ['status'], (gauge) => {
      const counts = countSessions(database);
      for (const status of sessionStatus.options) gauge.set({ status }, counts.get(status) ?? 0);
    });
    this.#gauge('sandboxes', 'Sandboxes that run, or are starting or queued', ['phase'], (gauge) => {
      for (const phase of ['starting', 'running'])
        gauge.set({ phase }, sandboxes.active().filter(({ state }) => state.phase === phase).length);
    });
    this.#gauge('database_bytes', "The database file's size", [], (gauge) =>
      gauge.set(statSync(database.$client.name).size),
    );
    this.#gauge('disk_free_bytes', "Free space on the data folder's disk", [], (gauge) => {
      const { bavail, bsize } = statfsSync(settings.dataDir);
      gauge.set(bavail * bsize);
    });
  }

  attach({ log }: Session): () => void {
    return log.subscribe((frame) => {
      if ('seq' in frame) this.#count(frame);
    });
  }

  wrapModel(model: Model): Model {
    return {
      ...model,
      reply: async (request, options) => {
        const stop = this.#replies.startTimer({ model: model.name });
        const reply = await model.reply(request, options);
        stop();
        return reply;
      },
    };
  }

  /** Gives the function to call with the answer's status. */
  timeRequest(): (status: number) => void {
    const stop = this.#requests.startTimer();
    return (status) => void stop({ status });
  }

  #count(event: SessionEvent): void {
    if (event.type === 'turn.ended') this.#turns.inc({ outcome: event.outcome });
    else if (event.type === 'tool.finished') this.#calls.inc({ outcome: event.isError ? 'error' : 'ok' });
    else if (event.type === 'tool.refused') this.#refusals.inc();
    else if (event.type === 'model.retrying') this.#retries.inc();
    else if (event.type === 'model.replied' || event.type === 'usage.metered')
      this.#meter(event.model, event.usage);
  }

  #meter(model: string, usage: Usage): void {
    const kinds = {
      input: usage.inputTokens,
      output: usage.outputTokens,
      cache_read: usage.cacheReadTokens,
      cache_write: usage.cacheWriteTokens,
    };
    // A counter throws if it is to fall, and these figures are an endpoint's.
    for (const [kind, tokens] of Object.entries(kinds))
      this.#tokens.inc({ model, kind }, Math.max(0, tokens));
    if (usage.costUsd !== null) this.#cost.inc({ model }, Math.max(0, usage.costUsd));
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `berth_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string, labelNames: string[], measure: (gauge: Gauge) => void): void {
    const gauge: Gauge = new Gauge({
      name: `berth_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      collect: () => measure(gauge),
    });
  }
}

function countSessions(database: Database): Map<SessionStatus, number> {
  const { status } = sessions;
  const rows = database.select({ status, number: count() }).from(sessions).groupBy(status).all();
  return new Map(rows.map((row) => [row.status, row.number]));
}

/** Times API requests, and serves `/metrics` to admins and to the token that opens nothing else. */
export function serveMetrics(app: Hono, metrics: Metrics, auth: Auth, metricsToken?: string): void {
  app.use('/api/*', async (context, next) => {
    const stop = metrics.timeRequest();
    await next();
    stop(context.res.status);
  });
  app.get('/metrics', async (context) => {
    const { headers } = context.req.raw;
    const isScraper = metricsToken !== undefined && sameSecret(bearerToken(headers) ?? '', metricsToken);
    if (!isScraper && (await auth.identify(headers)).role !== 'admin')
      throw new Refusal(403, 'forbidden', 'Metrics are for admins, and for BERTH_METRICS_TOKEN.');
    const { registry } = metrics;
    return context.body(await registry.metrics(), 200, {
      'content-type': registry.contentType,
      'cache-control': 'no-store',
    });
  });
}
