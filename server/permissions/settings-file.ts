// Reads the permissions of a `.claude/settings.json`. It never throws: what it cannot use becomes a warning.
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { messageOf } from '@/lib/protocol/errors';
import { type Mode, mode, type RuleList, ruleList } from '@/lib/protocol/permissions';
import type { RuleLists } from '@/lib/protocol/rules';
import { cutMiddle } from '@/lib/text/cut';
import { decodeText } from '@/server/platform/encoding';
import { compileRule } from './rules/compile';
import { flawOf } from './rules/flaws';

export const MAX_SETTINGS_BYTES = 1024 * 1024;
const MAX_WARNINGS = 50;
/** Settings that are meant to forbid something, wherever they stand and however they are spelt. */
const RESTRICTS = /^\s*(den[iny]|ask\s*$|disallowed)/i;

export interface SettingsFile {
  rules: RuleLists;
  /** What the restrictions that could not be taken as written seem to mean. They hold, but are not the file's own. */
  presumed?: Pick<RuleLists, 'ask' | 'deny'>;
  defaultMode?: Mode;
  warnings: string[];
  /** It could not be read whole, so a deny rule may be missing. It then grants nothing. */
  damaged: boolean;
}

/** The message completes "The file is damaged: ...". */
class Damage extends Error {}

export function readSettingsFile(bytes: Uint8Array, toolNames: string[]): SettingsFile {
  const text = decodeText(bytes.subarray(0, MAX_SETTINGS_BYTES));
  try {
    if (bytes.length > MAX_SETTINGS_BYTES) throw new Damage('it is over 1 MB');
    return new SettingsReader(text, toolNames).read();
  } catch (error) {
    // The parser recurses, so it is the stack that limits nesting.
    if (error instanceof RangeError)
      return new SettingsReader(text, toolNames).salvage('it nests too deeply');
    if (error instanceof Damage) return new SettingsReader(text, toolNames).salvage(error.message);
    throw error;
  }
}

/** For a name in the repository that gives no bytes. */
export function unreadableSettingsFile(): SettingsFile {
  return new SettingsReader('', []).salvage(
    'it is a folder, lies in a submodule, or is behind a link that leads to no file in the repository',
  );
}

function isRule(text: string): boolean {
  try {
    return Boolean(compileRule(text, 'deny', 'repository'));
  } catch {
    return false;
  }
}

/** Unlike a parsed object, this keeps both values of a key that appears twice. */
function entriesOf(node: Node): [string, Node][] {
  if (node.type !== 'object') return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }): [string, Node][] =>
    key && value ? [[String(key.value), value]] : [],
  );
}

class SettingsReader {
  readonly #file: SettingsFile = { rules: { allow: [], ask: [], deny: [] }, warnings: [], damaged: false };

  constructor(
    private readonly text: string,
    private readonly toolNames: string[],
  ) {}

  read(): SettingsFile {
    const errors: ParseError[] = [];
    const root = parseTree(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (first) {
      const fault = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
      throw new Damage(`${fault.toLowerCase()} on line ${this.#lineAt(first.offset)}`);
    }
    if (!root) return this.#file;
    if (root.type !== 'object') throw new Damage('it is not a JSON object');
    for (const [key, value] of entriesOf(root)) {
      if (key === 'permissions') this.#permissions(value);
      else this.#unused(key, value);
    }
    return this.#file;
  }

  /** Takes every string that follows the key `deny` or `ask`, whatever the brackets around it say. */
  salvage(cause: string): SettingsFile {
    this.#file.damaged = true;
    this.#file.warnings.push(
      `The file is damaged: ${cause}. It grants nothing, and some of its deny and ask rules may be missing.`,
    );
    const scanner = createScanner(this.text, true);
    let list: RuleList | undefined;
    while (scanner.getPosition() < this.text.length) {
      scanner.scan();
      const offset = scanner.getTokenOffset();
      if (this.text[offset] !== '"') continue;
      const value = scanner.getTokenValue();
      const isKey = /^\s*:/.test(this.text.slice(scanner.getPosition(), scanner.getPosition() + 100));
      if (value === 'deny' || value === 'ask') list = value;
      else if (isKey || value === 'allow') list = undefined;
      else if (list) this.#rule(list, value, offset);
    }
    return this.#file;
  }

  #permissions(node: Node): void {
    if (node.type !== 'object' && node.type !== 'null') throw new Damage('"permissions" is not an object');
    for (const [key, value] of entriesOf(node)) {
      const list = ruleList.safeParse(key).data;
      if (list) this.#list(list, value);
      else if (key === 'defaultMode') this.#defaultMode(value);
      else if (key === 'disableBypassPermissionsMode')
        this.#warn(value.offset, `"${key}" is ignored: an admin chooses which modes are allowed.`);
      else if (value.type === 'array' && key !== 'additionalDirectories') this.#ignored(key, value);
      else this.#unused(key, value);
    }
  }

  #list(list: RuleList, node: Node): void {
    if (node.type === 'null') return;
    if (node.type === 'object' && list !== 'allow') throw new Damage(`"${list}" is not a list`);
    if (node.type !== 'array') this.#warn(node.offset, `"${list}" should be a list, in square brackets.`);
    for (const item of node.type === 'array' ? (node.children ?? []) : [node]) {
      if (item.type === 'string') this.#rule(list, String(item.value), item.offset);
      else this.#warn(item.offset, `${this.#source(item)} in "${list}" is left out: a rule is a string.`);
    }
  }

  #rule(list: RuleList, text: string, offset: number): void {
    try {
      const flaw = flawOf(compileRule(text, list, 'repository'), this.toolNames);
      this.#file.rules[list].push(text);
      if (flaw) this.#warn(offset, `The ${list} rule ${JSON.stringify(cutMiddle(text, 200))}: ${flaw}`);
    } catch (error) {
      const standIn = list === 'allow' ? undefined : this.#presume(list, text);
      this.#warn(offset, `${messageOf(error)} It is left out of "${list}".${standIn ? ` ${standIn}` : ''}`);
    }
  }

  /** A slip must not lift a restriction. Gives a sentence that says what holds in its place. */
  #presume(list: 'ask' | 'deny', text: string): string | undefined {
    const host = /^\s*WebFetch\((?:domain:\s*)?(?:\w+:\/\/)?([\w*.-]+\.[\w*-]+)/.exec(text)?.[1];
    const mended = [text, host ? `WebFetch(domain:${host})` : `${text.trim()})`].find(isRule);
    const tools = (text.match(/[\w*-]+(?=\s*\()|^\w+/g) ?? []).filter((name) =>
      this.toolNames.includes(name),
    );
    const [into, rules] = mended ? [list, [mended]] : (['ask', [...new Set(tools)]] as const);
    if (rules.length === 0) return undefined;
    (this.#file.presumed ??= { ask: [], deny: [] })[into].push(...rules);
    return `Until it is mended, the ${into} rule ${cutMiddle(rules.join(', '), 200)} holds.`;
  }

  #defaultMode(node: Node): void {
    const named = mode.safeParse(node.value === 'manual' ? 'default' : node.value).data;
    if (named && named !== 'bypassPermissions') this.#file.defaultMode = named;
    else
      this.#warn(node.offset, `The default mode ${this.#source(node)} is not one that a repository can set.`);
  }

  /** Unknown settings are tolerated, but not in silence if they look like a restriction. */
  #unused(key: string, node: Node): void {
    const holdsSomething = node.type === 'string' || (node.children?.length ?? 0) > 0;
    if (RESTRICTS.test(key) && holdsSomething) this.#ignored(key, node);
    else if (key !== 'env') for (const [name, value] of entriesOf(node)) this.#unused(name, value);
  }

  #ignored(key: string, { offset, children = [] }: Node): void {
    const name = JSON.stringify(cutMiddle(key, 100));
    const list = /^\s*ask\s*$/i.test(key) ? 'ask' : RESTRICTS.test(key) ? 'deny' : undefined;
    const namesTool = (text: string): boolean =>
      text.startsWith('mcp__') || this.toolNames.some((tool) => text === tool || text.startsWith(`${tool}(`));
    const rules = children.map(({ value }) => String(value)).filter(namesTool);
    const kept = list && rules.filter((text) => this.#presume(list, text)).length > 0;
    const verdict = kept ? 'is ignored as a setting, though the rules in it hold' : 'is ignored';
    this.#warn(offset, `${name} ${verdict}: rules go in "allow", "ask" and "deny" under "permissions".`);
  }

  #warn(offset: number, message: string): void {
    const { warnings } = this.#file;
    if (warnings.length < MAX_WARNINGS) warnings.push(`Line ${this.#lineAt(offset)}: ${message}`);
    else warnings[MAX_WARNINGS] = 'There are more problems than these.';
  }

  #source({ offset, length }: Node): string {
    return cutMiddle(this.text.slice(offset, offset + length).replace(/\s+/g, ' '), 200);
  }

  #lineAt(offset: number): number {
    return this.text.slice(0, offset).split('\n').length;
  }
}
