// The way out for a preparation or a proof. Nobody can be asked there, so only what the rules allow gets through.
import { addAbortSignal, type Duplex } from 'node:stream';
import { acceptConnections, openPort } from '@/lib/executor/tunnels';
import { messageOf } from '@/lib/protocol/errors';
import { recordAudit } from '@/server/db/audit';
import type { Core } from '@/server/feature';
import { callTo } from '@/server/permissions/host-decisions';
import { judge } from '@/server/permissions/judge';
import type { RuleBook } from '@/server/permissions/rule-book';
import { compileRules } from '@/server/permissions/rules/compile';
import { type Verdict, verdictOf } from '@/server/permissions/verdict';
import { Refusal } from '@/server/platform/refusal';
import { installAuthorities } from '@/server/sandbox/network/authorities';
import { ProxyConnections } from '@/server/sandbox/network/connections';
import { authorityOf, type Destination } from '@/server/sandbox/network/destination';
import type { Link, Traffic } from '@/server/sandbox/network/outbound';
import { serveProxy } from '@/server/sandbox/network/proxy';
import { PROXY_PORT, proxyEnvironment } from '@/server/sandbox/network/proxy-environment';
import type { Sandbox } from '@/server/sandbox/sandbox';

const MAX_NOTES = 10;
const POLICY = { mode: 'default', readOnly: false, offline: false } as const;

export async function judgeHost(ruleBook: RuleBook, projectId: string, host: Destination): Promise<Verdict> {
  const rules = compileRules(await ruleBook.layersAround({ layer: 'project', id: projectId }));
  return verdictOf(judge(callTo(host), rules), POLICY);
}

export class UnattendedNetwork {
  /** What the rules kept it from, by host and port. */
  readonly refused = new Map<string, Destination>();
  /** A sentence for each connection that failed. Most clients hide a proxy's answer. */
  readonly notes = new Set<string>();
  readonly #recorded = new Set<string>();
  readonly #connections = new ProxyConnections();

  constructor(
    private readonly services: Pick<Core, 'database' | 'outbound' | 'ruleBook'>,
    private readonly projectId: string,
    private readonly user: 'preparation' | 'proof',
  ) {}

  /** Serves the proxy until the signal, and gives the variables that lead to it. */
  async open(sandbox: Sandbox, signal: AbortSignal, services?: string[]): Promise<Record<string, string>> {
    const authorities = await this.services.outbound.authorities();
    await sandbox.call(openPort, { port: PROXY_PORT }, { signal });
    if (authorities) await installAuthorities(sandbox, authorities, signal);
    await new Promise((resolve, reject) => {
      const onProgress = ({ connection }: { connection?: number }): void => {
        resolve(undefined);
        if (connection !== undefined)
          this.#connections.take(sandbox, connection, (client) => this.#serve(client));
      };
      sandbox.call(acceptConnections, { port: PROXY_PORT }, { signal, onProgress }).then(resolve, reject);
    });
    return proxyEnvironment({ ownAuthorities: authorities !== undefined, services });
  }

  #serve(client: Duplex): void {
    serveProxy(client, (destination, traffic, gone) =>
      this.#connect(destination, traffic, gone).catch((error: unknown) => {
        if (!gone.aborted && this.notes.size < MAX_NOTES)
          this.notes.add(`No connection to ${authorityOf(destination)} was made. ${messageOf(error)}`);
        throw error;
      }),
    );
  }

  async #connect(destination: Destination, traffic: Traffic, gone: AbortSignal): Promise<Link> {
    const { outbound, ruleBook } = this.services;
    const forbidden = new AbortController();
    const unwatch = ruleBook.onChange(() => void this.#permit(destination).catch(() => forbidden.abort()));
    try {
      await outbound.precheck(destination);
      await this.#permit(destination);
      const link = await outbound.connect(destination, traffic, gone);
      addAbortSignal(forbidden.signal, link.socket).once('close', unwatch);
      return link;
    } catch (error) {
      unwatch();
      throw error;
    }
  }

  async #permit(destination: Destination): Promise<void> {
    const verdict = await judgeHost(this.services.ruleBook, this.projectId, destination);
    this.#record(destination, verdict);
    if (verdict.outcome === 'allow') return;
    if (this.refused.size < MAX_NOTES) this.refused.set(authorityOf(destination), destination);
    const { rule } = verdict;
    const cause = rule
      ? `The ${rule.layer} rule ${rule.text} ${verdict.outcome === 'deny' ? 'forbids it' : `asks first, and a ${this.user} has nobody to ask`}.`
      : `A ${this.user} has nobody to ask, so it needs the project rule WebFetch(domain:${destination.host}).`;
    throw new Refusal(403, 'host_refused', cause);
  }

  /** An install makes hundreds of connections, so an outcome is stored once for each destination. */
  #record(destination: Destination, verdict: Verdict): void {
    const subject = authorityOf(destination);
    const outcome = verdict.outcome === 'allow' ? 'allow' : 'deny';
    if (this.#recorded.has(`${outcome} ${subject}`)) return;
    this.#recorded.add(`${outcome} ${subject}`);
    recordAudit(this.services.database, {
      category: 'decision',
      action: `connection.${outcome === 'allow' ? 'allowed' : 'denied'}`,
      subject,
      outcome,
      projectId: this.projectId,
      rule: verdict.rule?.text,
      layer: verdict.rule?.layer,
      details: { by: verdict.rule ? 'rule' : 'mode', mode: 'dontAsk', agent: this.user },
    });
  }
}
