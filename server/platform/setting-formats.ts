import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, resolve } from 'node:path';

/** How to read one kind of setting. */
export interface Format<Value> {
  /** Completes "NAME must be ...". */
  expected: string;
  /** A secret, or a URL that may hold a password, is left out of error messages. */
  secret?: boolean;
  /** Undefined for text that cannot be used. */
  parse(text: string): Value | undefined;
}

/** Takes a setting's name, or its names in order of precedence. */
export type Read = <Value>(names: string | string[], format: Format<Value>) => Value | undefined;

function matching(pattern: RegExp, expected: string): Format<string> {
  return { expected, parse: (text) => (pattern.test(text) ? text : undefined) };
}

export const anyText: Format<string> = { expected: 'text', parse: (text) => text };
export const modelName = matching(/^[^\p{C}="'“”‘’]+$/u, "a model's name");
export const cloudName = matching(/^[a-z\d][a-z\d.:-]*$/, 'a name of lower-case letters, digits and hyphens');
export const regionName = matching(/^[a-z][a-z\d-]*$/, 'a region such as us-east-1');
export const imageName = matching(/^[a-z0-9[][\w.:/@[\]-]*$/i, 'an image name such as debian:13');
export const kubernetesName = matching(
  /^[a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?$/,
  'a name of lower-case letters, digits and hyphens',
);

/** What can travel in an HTTP header. */
export const token: Format<string> = {
  ...matching(/^[!-~]+$/, 'ASCII letters, digits and punctuation, without spaces'),
  secret: true,
};

export const dockerHost: Format<string> = {
  ...matching(
    /^(?:(?:unix|npipe):\/\/.+|(?:tcp|https?|ssh):\/\/\S+|[\w.-]+:\d+)$/,
    'an address such as unix:///var/run/docker.sock or tcp://host:2376',
  ),
  secret: true,
};

export const host: Format<string> = {
  expected: 'an IP address or a host name, without a port',
  parse(text) {
    const name = text.replace(/^\[(.*)\]$/, '$1');
    const usable = isIPv6(name)
      ? URL.canParse(`http://[${name}]`)
      : /^[\w.-]+$/.test(name) && URL.canParse(`http://${name}`);
    return usable ? name : undefined;
  },
};

export const domain: Format<string> = {
  expected: 'a domain such as preview.example.com, without a scheme, a port or "*."',
  parse: (text) => (/^(?:[a-z\d][a-z\d-]*\.)*[a-z][a-z\d-]*$/i.test(text) ? text.toLowerCase() : undefined),
};

export function wholeNumber(min: number, max: number): Format<number> {
  return {
    expected: `a whole number from ${min} to ${max}`,
    parse(text) {
      if (!/^(?:\d+|\d{1,3}(?:[,_]\d{3})+)$/.test(text)) return undefined;
      const value = Number(text.replace(/[,_]/g, ''));
      return value >= min && value <= max ? value : undefined;
    },
  };
}

export const ports: Format<number[]> = {
  expected: 'ports with commas between them, or "none"',
  parse(text) {
    if (text.toLowerCase() === 'none') return [];
    const numbers = text.split(/[\s,]+/).map((part) => wholeNumber(1, 65_535).parse(part));
    return numbers.every((port) => port !== undefined) ? numbers : undefined;
  },
};

export function oneOf<const Choice extends string>(...choices: Choice[]): Format<Choice> {
  return {
    expected: `one of ${choices.join(', ')}`,
    parse: (text) => choices.find((choice) => choice === text.toLowerCase()),
  };
}

function webUrl(text: string): URL | undefined {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

export const url: Format<string> = {
  expected: 'a URL that begins with http:// or https://',
  secret: true,
  parse: (text) => webUrl(text)?.href.replace(/\/+$/, ''),
};

export const origin: Format<string> = {
  expected: 'an address without a path, such as https://berth.example.com',
  secret: true,
  parse(text) {
    const parsed = webUrl(text);
    return parsed && parsed.href === `${parsed.origin}/` ? parsed.origin : undefined;
  },
};

export const proxyUrl: Format<string> = {
  expected: "an HTTP proxy's address, such as http://proxy.example.com:3128",
  secret: true,
  // curl and git take a bare host:port, so machines are set up that way.
  parse: (text) => url.parse(text.includes('://') ? text : `http://${text}`),
};

/** No shell has expanded a `~` that comes from a file. */
function absolute(text: string, cwd: string): string {
  return resolve(
    cwd,
    text.replace(/^~(?=$|[/\\])/, () => homedir()),
  );
}

export function folderIn(cwd: string): Format<string> {
  return {
    expected: 'a folder, with any variable in its path written out',
    parse(text) {
      const path = absolute(text, cwd);
      if (existsSync(path)) return statSync(path).isDirectory() ? path : undefined;
      return /\$[{\w]/.test(text) ? undefined : path;
    },
  };
}

/** As in PATH. Whether they exist is left to the part that needs them. */
export function pathsIn(cwd: string): Format<string> {
  return {
    expected: 'a list of files',
    parse: (text) =>
      text
        .split(delimiter)
        .filter(Boolean)
        .map((path) => absolute(path, cwd))
        .join(delimiter),
  };
}

export function fileIn(cwd: string): Format<string> {
  return {
    expected: 'a file that Berth can read',
    parse(text) {
      const path = absolute(text, cwd);
      try {
        accessSync(path, constants.R_OK);
        return statSync(path).isFile() ? path : undefined;
      } catch {
        return undefined;
      }
    },
  };
}
