// Whether a text addresses Berth. Anybody can write these texts, so it goes line by line, where a parser can take long.

const FENCE = /^\s*(`{3,}|~{3,})/;
/** A quote, as a forge's "quote reply" makes of an earlier mention. */
const QUOTE = /^\s*>/;

/** What the author says themselves, and readers see as prose. */
function ownWords(markdown: string): string {
  const words: string[] = [];
  let fence: string | undefined;
  for (const line of markdown.replaceAll(/<!--.*?(-->|$)/gs, ' ').split(/\r\n?|\n/)) {
    const mark = FENCE.exec(line)?.[1];
    if (fence) fence = mark?.startsWith(fence) ? undefined : fence;
    else if (mark && !line.slice(line.indexOf(mark) + mark.length).includes('`')) fence = mark;
    else if (!QUOTE.test(line)) words.push(...line.split(/`+/).filter((_part, index) => index % 2 === 0));
  }
  return words.join('\n');
}

/** `mention` has its @, and is empty where a project has none. */
export function mentions(markdown: string, mention: string): boolean {
  const names = ownWords(markdown).match(/(?<![\w/@.+-])@\w+(?:[.\-/]+\w+)*/g) ?? [];
  return names.some((name) => name.toLowerCase() === mention.toLowerCase());
}
