// Ports as compose files write them, and the check that no two listeners want the same one.
import { DOCKER_COMMAND_PORT } from '@/lib/executor/runtime';
import { cutLine } from '@/lib/text/cut';
import { PROXY_PORT } from '@/server/sandbox/network/proxy-environment';
import type { ServiceSpec } from '@/server/sandbox/services';
import { Problem } from '@/server/session/agent-files/problem';

const BERTHS_PORTS = [PROXY_PORT, DOCKER_COMMAND_PORT];
const MAX_RANGE = 32;
export const MAX_PORTS = 64;
/** `[[HOST_IP:]PUBLISHED:]TARGET[/PROTOCOL]`. The address is dropped, since there is only loopback. */
const SHORT =
  /^(?:(?:(?:\[[\da-f:.]+\]|[\da-f:.]*):)?(\d+(?:-\d+)?)?:)?(\d+(?:-\d+)?)(?:\/(tcp|udp|sctp))?$/i;

/** Only TCP is listed. A service's other ports are on the sandbox's loopback all the same. */
export function readPorts(written: string): ServiceSpec['ports'] {
  const named = JSON.stringify(cutLine(written, 64));
  const [, outer, inner, protocol = 'tcp'] = (written.length <= 100 && SHORT.exec(written.trim())) || [];
  if (inner === undefined) throw new Problem(`${named} is not a port such as 5432 or 54320:5432.`);
  const targets = rangeOf(inner, named);
  const published = outer === undefined || outer === '0' ? targets : rangeOf(outer, named);
  if (targets.length > 1 && published.length !== targets.length)
    throw new Problem(`The two ranges of ${named} differ in length.`);
  if (protocol.toLowerCase() !== 'tcp') return [];
  return targets.map((target, index) => ({ target, published: published[index] ?? target }));
}

function rangeOf(range: string, named: string): number[] {
  const [first = 0, last = first] = range.split('-').map(Number);
  if (first < 1 || last > 65_535 || last < first) throw new Problem(`${named} is not within 1 to 65535.`);
  if (last - first >= MAX_RANGE) throw new Problem(`${named} spans more than ${MAX_RANGE} ports.`);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** Says why `service` cannot run beside `others`, if it cannot. */
export function clashOf(
  service: Pick<ServiceSpec, 'name' | 'ports'>,
  others: Pick<ServiceSpec, 'name' | 'ports'>[],
): string | undefined {
  const portsOf = ({ ports }: typeof service): number[] =>
    ports.flatMap((one) => [one.target, one.published]);
  if (service.ports.length > MAX_PORTS) return `The service "${service.name}" has over ${MAX_PORTS} ports.`;
  const reserved = portsOf(service).find((port) => BERTHS_PORTS.includes(port));
  if (reserved) return `The service "${service.name}" uses port ${reserved}, which is Berth’s own.`;
  for (const other of others) {
    if (other.name.toLowerCase() === service.name.toLowerCase())
      return `There are two services named "${service.name}".`;
    const port = portsOf(service).find((one) => portsOf(other).includes(one));
    if (port !== undefined)
      return `The services "${other.name}" and "${service.name}" both use port ${port}. A session’s services share one network address, so each must listen on a port of its own.`;
  }
  const twice = service.ports.find(({ target, published }) =>
    service.ports.some(
      (other) => other.target !== target && [other.target, other.published].includes(published),
    ),
  );
  return twice && `The service "${service.name}" uses port ${twice.published} for two things.`;
}
