// Runs secretlint's rules without its engine, whose profiler keeps a record of every run for good.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import type { Span } from './matcher';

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
export function lintedKeys(text: string): (Span & { kind: string })[] {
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
