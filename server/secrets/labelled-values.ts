// Finds values that are secret for where they stand: after a name such as `password`, in a URL, or after a flag.
// A pattern starts at a word's edge or is bounded, and a value is read once, so the time is linear.
import { isReference, isSecretName, looksRandom, nameKind, namesPhrase } from './looks';
import type { Span } from './matcher';

export interface Labelled extends Span {
  value: string;
  /** Such as "password in a URL". It may go into a message, so it quotes nothing. */
  kind: string;
  /** It cannot be code or prose, as an unquoted word after `password:` can. */
  literal: boolean;
  /** Of the URL that it is in. */
  host?: string;
}

/** The kind of a random value whose name only speaks of a secret, as `tokenHash` does. */
export const POSSIBLE = 'possible secret';

const QUOTED = String.raw`"(?<value>[^"\n]{1,1000})"|'(?<single>[^'\n]{1,1000})'`;
const WORD = String.raw`(?:${QUOTED}|(?<bare>[^\s"'-]\S{0,999}))`;
const LOGIN = String.raw`(?:"[^"\s:]{0,100}:(?<value>[^"\n]{1,1000})"|'[^'\s:]{0,100}:(?<single>[^'\n]{1,1000})'|(?!\d+:\d+\b)[\w.@$-]{0,100}:(?!\/\/)(?<bare>\S{1,1000}))`;
const NAME = String.raw`(?<name>[\w.:-]{1,64})`;

/** The secret is the group `value`, `single` or `bare`. Where there is a group `name`, it must name one. */
const PLACES: [kind: string, pattern: string, flags?: string][] = [
  [
    'password in a URL',
    String.raw`:\/\/[^\s/:@"'<>]{0,100}:(?!\d+[/?#"',])(?<value>[^\s@"]{1,200}(?:@[^\s/@"]{1,100}|@[^\s.@"]{1,100})?)(?<!\/)@(?<host>[\w.-]*)`,
  ],
  ['token in a header', String.raw`\b(?:Bearer|Basic) (?=[\w.~+/-]{0,80}[\d=])(?<value>[\w.~+/=-]{16,})`],
  ["share's link", String.raw`\/shared\/(?<value>[\w-]{43})(?![\w-])`],
  ['key in a URL', String.raw`[?&](?:key|sig|signature|x-amz-signature)=(?<value>[\w%.~+/=-]{16,})`, 'i'],
  ['password in a command', String.raw`(?<=\s)(?:-u|-[a-zA-Z]{0,4}[uU] |--(?:proxy-)?user[ =])${LOGIN}`],
  ['password in a command', String.raw`\b(?:mysql|mariadb)[\w-]{0,10}(?: [^\n]{0,200}?)? -p${WORD}`],
  [
    'password in a command',
    String.raw`\b(?:sshpass|(?:docker|podman) login|mongosh)(?: [^\n]{0,200}?)? -p ?${WORD}`,
  ],
  ['password in a command', String.raw`\bredis-cli(?: [^\n]{0,200}?)? -a ${WORD}`],
  ['password', String.raw`\blogin\s{1,20}\S{1,100}\s{1,20}password\s{1,20}${WORD}`],
  ['password', String.raw`\b(?:IDENTIFIED BY|PASSWORD) (?:${QUOTED})`],
  [
    'password',
    String.raw`\bpass(?:word|phrase) is:? (?:${QUOTED}|(?=[a-z]{0,100}[\d$&@#%*_])(?<bare>\S{4,200}))`,
    'i',
  ],
  ['secret', String.raw`(?:(?<![\w-])--|\bENV )${NAME} {1,20}(?![<[(=|])${WORD}`],
  ['secret', String.raw`<${NAME}>(?<value>[^<\n]{1,1000})<\/`],
  // Kubernetes' variables, and attributes in XML.
  ['secret', String.raw`\b(?:name|key)"?[:=] ?["']?${NAME}["']?,?\s{1,40}"?value"?[:=] ?${WORD}`],
  ['secret', String.raw`\b(?:define|[sS]et\w{0,20}|put)\(["']${NAME}["'], ?(?:${QUOTED})`],
  ['secret', String.raw`\b(?<name>(?:set|with)[A-Z]\w{1,60})\((?:${QUOTED})`],
];
const PLACED = PLACES.map(([kind, source, flags = '']) => ({
  kind,
  pattern: new RegExp(source, `dg${flags}`),
}));

/** `NAME=`, `"name": `, `name: string = `, `name => `, `name == `, `**Name:** ` and the like. */
const LABEL =
  /(?<![\w-]|\[masked )([\w-]+)(\\?["'`]\]?|\*\*)?(?:\??: ?&?[sS]tr(?:ing)?(?= ?=))?([ \t]{0,40}(?:[!=]==?|=>|[:?]=|=|:(?![:/])|：)(?:\*\*(?= ))?[ \t]{0,40})/g;
/** What test runners print, and the shell's working directory. */
const NO_LABEL = /^(?:PASS: |PWD=\/)/;
/** A formatter moves a long string to the next line. One that is not closed was cut short. */
const STRING =
  /(?:\r?\n[ \t]*(?=["'][^\n:]*$))?(?:[bru@]?("""|'''|["'`])((?:\\.|(?!\1)[^\n]){0,10000})|\\"((?:(?!\\")[^\n]){0,10000}))/my;
/** The quote closed a string that the label is in, as in `ask("Password: ")`. */
const AFTER_STRING = /^(?: \+ |\)+[;:,]?(?:\s|$)|, )/;
const RANDOM = /["']?([\w+/=~!@#%^*-]{8,500})(?![\w.(])/y;
/** What comes between a label and its value: a header's scheme, or the start of a block in YAML. */
const LEAD = /^(?:(?:Bearer|Basic|Token|Bot|ApiKey) +|[|>][+-]?\r?\n[ \t]+)/i;
/** A type, a keyword or a substitution. */
const NO_VALUE =
  /^(?:(?:string|str|number|int|bool|boolean|bytes|any|unknown|void|null|nil|none|undefined|true|false|await|async|new|function|typeof)(?![\w$&@#%^*+=-])|\$[({]|\{\{|\[masked secret)/i;
/** A bracket that opens, a call or an index. */
const EXPRESSION = /^(?:[([{<]+(?:[\s"']|$|.*[)\]}>])|[\w$.?:]+(?:\(.*\)|\[.*\]|<.*>|[([]\S?$))/;
const IDENTIFIER = /^([A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*)(?: *([;,)}]|\|\||\?\?)|$)/;
const MAX_LOOKAHEAD = 200;

/** Where an unquoted value ends, by the character before its label. */
const UP_TO: Record<string, RegExp> = {
  '"': /[^"\n]*/y,
  "'": /[^'\n]*/y,
  '`': /[^`\n]*/y,
  '?': /[^\s&"']*/y,
  '&': /[^\s&"']*/y,
  ';': /[^\s;"']*/y,
};
const TO_SPACE = /\S*/y;
const TO_NEXT_FIELD = /(?:(?!, [\w-]{1,40}[:=])[^\r\n]){0,10000}/y;

export function labelledIn(text: string): Labelled[] {
  const found = assignedIn(text);
  for (const { kind, pattern } of PLACED) {
    for (const { groups = {}, indices } of text.matchAll(pattern)) {
      const { value, single, bare } = indices?.groups ?? {};
      const [start = 0, end = 0] = value ?? single ?? bare ?? [];
      const written = bare ? withoutPunctuation(text.slice(start, end)) : text.slice(start, end);
      if (isReference(written) || (groups.name && !isSecretName(groups.name))) continue;
      const literal = !(bare && groups.name);
      found.push({ start, end: start + written.length, value: written, kind, literal, host: groups.host });
    }
  }
  return found;
}

/** `before` is the character before it, unless that is a quote which closes after the name. */
type Label = { name: string; sign: string; before: string; end: number };
type Read = Pick<Labelled, 'start' | 'value' | 'literal'>;

function assignedIn(text: string): Labelled[] {
  const found: Labelled[] = [];
  const labels = new RegExp(LABEL);
  for (let match = labels.exec(text); match; match = labels.exec(text)) {
    const { 1: name = '', 2: closing, 3: sign = '', index } = match;
    const named = nameKind(name);
    if (!named || NO_LABEL.test(text.slice(index, index + 6))) continue;
    const label = { name, sign, before: closing ? '' : text.charAt(index - 1), end: labels.lastIndex };
    const read = named === 'maybe' ? randomAfter(label, text) : valueAfter(label, text);
    if (!read) continue;
    const end = read.start + read.value.length;
    labels.lastIndex = end;
    const kind = named === 'maybe' ? POSSIBLE : /pass/i.test(name) ? 'password' : 'secret';
    if (!isReference(read.value)) found.push({ ...read, end, kind });
  }
  return found;
}

function randomAfter({ end }: Label, text: string): Read | undefined {
  RANDOM.lastIndex = end;
  const value = RANDOM.exec(text)?.[1] ?? '';
  return looksRandom(value) ? { start: RANDOM.lastIndex - value.length, value, literal: false } : undefined;
}

function valueAfter(label: Label, text: string): Read | undefined {
  STRING.lastIndex = label.end;
  const match = STRING.exec(text);
  const quoted = match?.[2] ?? match?.[3];
  if (quoted === undefined) return unquotedAfter(label, text);
  if (AFTER_STRING.test(quoted)) return undefined;
  const value = quoted.replace(LEAD, '');
  return { start: STRING.lastIndex - value.length, value, literal: true };
}

function unquotedAfter({ name, sign, before, end }: Label, text: string): Read | undefined {
  if (/[!=]=|=>/.test(sign)) return undefined;
  const ahead = text.slice(end, end + MAX_LOOKAHEAD);
  const lead = LEAD.exec(ahead)?.[0].length ?? 0;
  const [line = ''] = ahead.slice(lead).split(/[\r\n]/, 1);
  const isTight = sign === '=';
  // As in a shell, a URL or a `.env` file, where whatever follows is the value.
  const literal = isTight && (name === name.toUpperCase() || name.startsWith('-') || before in UP_TO);
  if (NO_VALUE.test(line) || (!literal && isCode(line, isTight))) return undefined;
  const extent = UP_TO[before] ?? (!isTight && namesPhrase(name) ? TO_NEXT_FIELD : TO_SPACE);
  extent.lastIndex = end + lead;
  return { start: end + lead, value: withoutPunctuation(extent.exec(text)?.[0] ?? ''), literal };
}

/** A word that stands alone could be a variable or a password, and counts as a password. */
function isCode(line: string, isTight: boolean): boolean {
  if (EXPRESSION.test(line)) return true;
  const [, identifier, next] = IDENTIFIER.exec(line) ?? [];
  if (identifier === undefined) return false;
  if (next === undefined) return identifier.includes('.') && isSecretName(identifier);
  return identifier.includes('.') || isSecretName(identifier) || (!isTight && !/[,)}]/.test(next));
}

/** Without what ends the sentence, string or statement around it. */
function withoutPunctuation(word: string): string {
  const ending = (word.includes('(') ? /[\s"'`,;.\\]*$/ : /[\s"'`,;.)\\]*$/).exec(word.slice(-8))?.[0] ?? '';
  return word.slice(0, word.length - ending.length);
}
