// The services and start commands that are given on the Set-up tab.
import type { ServiceChoice } from '@/lib/protocol/services';
import type { SetupChoices } from '@/lib/protocol/setup';
import { Refusal } from '@/server/platform/refusal';
import { imageNameFault } from '@/server/sandbox/image-name';
import type { ServiceSpec } from '@/server/sandbox/services';
import { Problem } from '@/server/session/agent-files/problem';
import { clashOf, readPorts } from './compose-ports';

const MAX_ENV_BYTES = 64 * 1024;
/** Without their own values, a sandbox's commands would not start or would not reach the proxy. */
export const RESERVED_VARIABLE = /^(PATH|HOME|PWD|BERTH_.*|(HTTPS?|NO)_PROXY|(https?|no)_proxy)$/;

export function chosenService({ name, image, env = {}, ports = [] }: ServiceChoice): ServiceSpec {
  return {
    name,
    aliases: [],
    image,
    env,
    ports: ports.flatMap((port) => readPorts(String(port))),
    dependsOn: [],
    volumes: [],
    tmpfs: [],
    files: [],
  };
}

/** Says what keeps a container from taking these variables, if anything does. */
export function envFault(env: Record<string, string>): string | undefined {
  const entries = Object.entries(env);
  const [name] = entries.find(([key, value]) => !/^[^\s=\0]+$/.test(key) || value.includes('\0')) ?? [];
  if (name !== undefined)
    return `${JSON.stringify(name.slice(0, 100))} cannot be a variable: its name is empty or holds a space or "=", or it holds a NUL character.`;
  return Buffer.byteLength(entries.flat().join('')) > MAX_ENV_BYTES
    ? 'Its variables are over 64 KB.'
    : undefined;
}

export function checkServices({ services = [], start = [] }: SetupChoices): void {
  const specs: ServiceSpec[] = [];
  for (const choice of services) {
    const refuse = (why: string): Refusal =>
      new Refusal(400, 'invalid_service', `The service "${choice.name}": ${why}`);
    const imageFault = imageNameFault(choice.image);
    if (imageFault) throw refuse(`The image ${JSON.stringify(choice.image)} ${imageFault}.`);
    const fault = envFault(choice.env ?? {});
    if (fault) throw refuse(fault);
    try {
      const spec = chosenService(choice);
      const clash = clashOf(spec, specs);
      if (clash) throw new Refusal(400, 'invalid_service', clash);
      specs.push(spec);
    } catch (error) {
      throw error instanceof Problem ? refuse(error.message) : error;
    }
  }
  for (const [index, { name, command, port }] of start.entries()) {
    const earlier = start.slice(0, index);
    const holder =
      specs.find(({ ports }) =>
        ports.some(({ target, published }) => port === target || port === published),
      ) ?? earlier.find((other) => port !== undefined && other.port === port);
    const fault =
      (earlier.some((other) => other.name === name) && `There are two start commands named "${name}".`) ||
      (command.includes('\0') && `The start command "${name}" cannot hold a NUL character.`) ||
      (holder && `"${holder.name}" and "${name}" both use port ${port}.`);
    if (fault) throw new Refusal(400, 'invalid_start', fault);
  }
}
