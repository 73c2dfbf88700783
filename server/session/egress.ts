import { addAbortSignal } from 'node:stream';
import type { Decision } from '@/lib/protocol/permissions';
import { type Asker, callTo, type HostDecisions } from '@/server/permissions/host-decisions';
import { Refusal } from '@/server/platform/refusal';
import type { Destination } from '@/server/sandbox/network/destination';
import type { Link, Outbound, Traffic } from '@/server/sandbox/network/outbound';

/** The one way from a session to a host: decided, guarded and recorded. */
export class Egress {
  constructor(
    private readonly decisions: HostDecisions,
    private readonly outbound: Outbound,
  ) {}

  /** Rejects with a `Refusal` that names the cause. The link is cut if its host is forbidden later. */
  async connect(destination: Destination, traffic: Traffic, asker: Asker, gone: AbortSignal): Promise<Link> {
    const { gate } = asker;
    const change = new AbortController();
    const unwatch = gate.onForbidden(callTo(destination), () => change.abort());
    try {
      await this.outbound.precheck(destination);
      const decision = await this.decisions.decide(destination, asker, gone);
      if (decision.outcome === 'deny') throw new Refusal(403, 'host_refused', explain(decision));
      const link = await this.outbound.connect(destination, traffic, gone);
      addAbortSignal(change.signal, link.socket).once('close', unwatch);
      return link;
    } catch (error) {
      unwatch();
      if (error instanceof Refusal && error.code === 'private_address') {
        const { mode } = gate.policy;
        this.decisions.record(destination, asker, {
          outcome: 'deny',
          by: 'mode',
          mode,
          reason: error.message,
        });
      }
      throw error;
    }
  }
}

function explain({ by, person, rule, layer, reason }: Decision): string {
  if (by === 'rule') return `The ${layer} rule ${rule} forbids this host.`;
  if (by === 'mode') return `This host is refused because ${reason}.`;
  return `${person?.name ?? 'The user'} denied this host${reason ? `, and said: ${reason}` : '.'}`;
}
