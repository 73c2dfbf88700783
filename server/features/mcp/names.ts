// The API takes tool names of at most 64 letters, digits, underscores and hyphens.
import { digestOf } from './definition';

const MAX_NAME_CHARS = 64;
const MAX_SERVER_CHARS = 40;
const DIGEST_CHARS = 6;

const plain = (name: string): string => name.replace(/[^\w-]/gu, '_');

function withDigest(name: string, original: string, maxChars: number): string {
  return `${name.slice(0, maxChars - DIGEST_CHARS - 1)}-${digestOf(original).slice(0, DIGEST_CHARS)}`;
}

/** It holds no double underscore and ends in none, so that a rule can tell where it ends. */
export function serverName(written: string): string {
  const name = plain(written).replace(/_+/g, '_').replace(/^_|_$/g, '');
  const fits = name !== '' && name.length <= MAX_SERVER_CHARS;
  return fits ? name : withDigest(name || 'server', written, MAX_SERVER_CHARS);
}

/** Gives the full name of any of a server's tools. It does not depend on their order. */
export function toolNamer(server: string, originals: string[]): (original: string) => string {
  return (original) => {
    const name = `mcp__${server}__${plain(original)}`;
    const clashes =
      plain(original) !== original &&
      originals.some((other) => other !== original && plain(other) === plain(original));
    return clashes || name.length > MAX_NAME_CHARS ? withDigest(name, original, MAX_NAME_CHARS) : name;
  };
}
