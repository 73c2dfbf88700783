// What a pull request's description has beside the person's own words.
import { cutMiddle } from '@/lib/text/cut';
import { type PublishingHooks, type Pushed, SECTIONS } from './hooks';

/** GitHub takes 65,536 characters, and Berth's mark needs some. */
const MAX_CHARS = 65_000;

/** Gives each section that has something to say, by its name. */
export async function sectionsOf(
  hooks: readonly PublishingHooks[],
  pushed: Pushed,
): Promise<{ name: string; text: string }[]> {
  const found = [];
  for (const name of SECTIONS) {
    for (const { sections } of hooks) {
      const text = await sections?.[name]?.(pushed);
      if (text) found.push({ name, text });
    }
  }
  return found;
}

const asText = (name: string): string =>
  name.replaceAll(/\s+/g, ' ').replaceAll(/[!-/:-@[-`{-~]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** `named` is for a pull request that the forge does not show as the person's. */
export function signatureOf({ session, person }: Pushed, publicUrl: string, named: boolean): string {
  const opener = named ? `Opened for ${asText(person.name)} from` : 'From';
  return `${opener} [a session in Berth](${publicUrl}/sessions/${session.id}).`;
}

/** The sections share the room that the person's words leave. */
export function describe(own: string, sections: string[], signature: string): string {
  const room = Math.floor((MAX_CHARS - own.length - signature.length) / Math.max(sections.length, 1)) - 2;
  const fitted = sections.map((text) => cutMiddle(text, room, 'the session has the rest'));
  return [own, ...fitted, signature].filter(Boolean).join('\n\n');
}
