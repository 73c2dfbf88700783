// Finds keys by their format. Each pattern starts at a word's edge or is bounded, so none backtracks far.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import { isExample, looksGenerated } from './looks';
import type { Span } from './matcher';

export interface Key extends Span {
  kind: string;
  /** It is neither an example nor a name that happens to begin like a key. */
  certain: boolean;
}

/** Formats that secretlint lacks, and looser ones, since it wants exact lengths and a key may be cut short. */
const FORMATS: [kind: string, pattern: RegExp][] = [
  ['Anthropic key', /sk-ant-[\w-]{12,}/],
  ['API key', /sk-(?=[\w-]{0,80}\d)[\w-]{20,}/],
  ['Stripe key', /(?:[sr]k_(?:live|test)|whsec)_\w{16,}/],
  ['GitHub token', /(?:gh[pousr]|github_pat)_\w{16,}/],
  ['AWS access key', /(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/],
  ['Google key', /(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}/],
  ['PyPI token', /pypi-Ag[\w-]{20,}/],
  ['DigitalOcean token', /do[opr]_v1_[\w-]{20,}/],
  ['Slack token', /xox[a-z]-[\w-]{20,}/],
  ['Berth token', /berth_[\w-]{43}/],
  ['JSON Web Token', /(?<![_-])eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}/],
];
const KEY = new RegExp(
  `(?<![A-Za-z\\d])(?:${FORMATS.map(([, { source }]) => `(${source})`).join('|')})`,
  'g',
);
/** The subject 1234567890, of the token that most documentation shows. */
const SAMPLE_JWT = '.eyJzdWIiOiIxMjM0NTY3ODkw';

/** Needs no last line, which a cut may have taken. */
const PRIVATE_KEY = /(-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)((?:(?!-----)[^]){0,10000})/g;
const BASE64_LINE = /[A-Za-z\d+/]{20,}={0,2}|[A-Za-z\d+/]{4,19}={1,2}(?=\s)/g;
/** Room for the headers of an encrypted key. Code that only names the first line has no data so soon. */
const FIRST_LINE_WITHIN = 200;

export function keysIn(original: string): Key[] {
  // A key that follows Chinese text, `\n` or `%3D` would seem to lie inside a word.
  const text = original.replaceAll(/[\u0080-\uffff]+|\\[nrt]|%(?:20|22|3[AD])/g, ({ length }) =>
    ' '.repeat(length),
  );
  const keys = lintedKeys(text).map((key) => ({
    ...key,
    certain: !isExample(text.slice(key.start, key.end)),
  }));
  for (const match of text.matchAll(KEY)) {
    const { 0: key, index } = match;
    const [kind = 'key'] = FORMATS.find((_, at) => match[at + 1] !== undefined) ?? [];
    keys.push({ start: index, end: index + key.length, kind, certain: isCertain(key) });
  }
  for (const { 1: header = '', 2: body = '', index } of text.matchAll(PRIVATE_KEY)) {
    for (const [at, { 0: line, index: offset }] of [...body.matchAll(BASE64_LINE)].entries()) {
      const start = index + header.length + offset;
      const certain = at === 0 && offset < FIRST_LINE_WITHIN && line.length >= 40 && /\d/.test(line);
      keys.push({ start, end: start + line.length, kind: 'private key', certain });
    }
  }
  return keys;
}

function isCertain(key: string): boolean {
  if (isExample(key) || key.includes(SAMPLE_JWT)) return false;
  if (/^A[KS]IA/.test(key)) return !/(.)\1{4}/.test(key);
  return looksGenerated(key) || looksGenerated(key.slice(-24));
}

// Runs secretlint's rules without its engine, whose profiler keeps a record of every run for good.

const PREFIX = '@secretlint/secretlint-rule-';
/** These report more or less than the secret itself, and the files beside this one cover them. */
const REPLACED = ['aws', 'basicauth', 'database-connection-string', 'privatekey'];
/** The others are called by their id. */
const NAMES: Record<string, string> = {
  '1password': '1Password token',
  anthropic: 'Anthropic key',
  github: 'GitHub token',
  gitlab: 'GitLab token',
  'hashicorp-vault': 'Vault token',
  huggingface: 'Hugging Face token',
  npm: 'npm token',
  openai: 'OpenAI key',
  sendgrid: 'SendGrid key',
};

/** Its one filter would let a comment in the text turn the others off. */
const scanners = rules.flatMap((rule) => {
  const id = rule.meta.id.slice(PREFIX.length);
  const kind = NAMES[id] ?? `${id.charAt(0).toUpperCase()}${id.slice(1)} token`;
  return rule.meta.type === 'scanner' && !REPLACED.includes(id) ? [{ rule, kind }] : [];
});

function noPositions(): never {
  throw new Error('A secretlint rule asked for lines and columns, which Berth does not give it.');
}

function sourceOf(content: string): SecretLintSourceCode {
  const filePath = 'transcript.txt';
  return {
    content,
    filePath,
    ext: '.txt',
    contentType: 'text',
    hasBOM: false,
    physicalFilePath: undefined,
    getFilePath: () => filePath,
    getPhysicalFilePath: () => undefined,
    locationToRange: noPositions,
    rangeToLocation: noPositions,
    positionToIndex: noPositions,
    indexToPosition: noPositions,
  };
}

/** The keys in a text that secretlint knows. */
function lintedKeys(text: string): (Span & { kind: string })[] {
  const keys: (Span & { kind: string })[] = [];
  const source = sourceOf(text);
  for (const { rule, kind } of scanners) {
    const context: SecretLintRuleContext = {
      sharedOptions: {},
      createTranslator: () => (messageId, data) => ({ message: '', messageId: String(messageId), data }),
      report: ({ range: [start, end] }) => void keys.push({ start, end, kind }),
      ignore: () => undefined,
    };
    if (rule.create(context, {}).file?.(source) instanceof Promise)
      throw new Error(`${rule.meta.id} reports later, and Berth would miss what it finds.`);
  }
  return keys;
}
