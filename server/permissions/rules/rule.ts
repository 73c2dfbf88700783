import type { RuleLayer, RuleList } from '@/lib/protocol/permissions';
import { type PathPattern, starMatcher } from '@/lib/text/wildcards';
import { hostMatcher } from './host-pattern';
import { pathPattern } from './path-pattern';
import { type TextPattern, textPattern } from './text-pattern';

export const MAX_RULE_CHARS = 4000;

/** The syntax of rules: after these names comes a path. Which calls such a rule governs follows from what they touch. */
export const READ_TOOLS = ['Read', 'Grep', 'Glob', 'LS', 'Diagnostics'];
export const EDIT_TOOLS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];
const MAIN_FIELDS = ['command', 'file_path', 'path', 'url', 'notebook_path'];

/** What a rule says about the things that a call needs. */
export type Reach =
  | { kind: 'all' }
  | { kind: 'text'; pattern: TextPattern }
  | { kind: 'path'; access: 'read' | 'edit'; pattern: PathPattern }
  | { kind: 'host'; fits: (host: string) => boolean }
  | { kind: 'nothing' };

export interface Rule {
  /** As it was written. */
  text: string;
  list: RuleList;
  layer: RuleLayer;
  maintainerOnly: boolean;
  /** It stands in for the deny rules that a damaged file may have lost. */
  forLostDenies?: boolean;
  tool: string;
  specifier?: string;
  namesTool: (tool: string) => boolean;
  reach: Reach;
  /** `Tool(name:value)` in deny and ask also tests one of the call's inputs. */
  parameter?: { name: string; fits: (value: string) => boolean };
}

/** The message names the rule and what is wrong with it. */
export class RuleSyntaxError extends Error {
  constructor(rule: string, problem: string) {
    super(`The rule ${JSON.stringify(rule.slice(0, 200))} cannot be parsed: ${problem}.`);
  }
}

/** Splits `Tool` or `Tool(specifier)`. */
function splitRule(text: string): { tool: string; specifier?: string } {
  const rule = text.trim();
  if (rule.length > MAX_RULE_CHARS)
    throw new RuleSyntaxError(text, `it is over ${MAX_RULE_CHARS} characters`);
  const open = rule.indexOf('(');
  const name = (open === -1 ? rule : rule.slice(0, open)).trimEnd();
  if (!/^[\w*.-]+$/.test(name)) throw new RuleSyntaxError(text, 'write it as Tool or Tool(specifier)');
  const tool = name === 'Task' ? 'Agent' : name;
  if (open === -1) return { tool };
  if (!rule.endsWith(')')) throw new RuleSyntaxError(text, 'it does not end with a closing parenthesis');
  const specifier = rule.slice(open + 1, -1).trim();
  if (specifier === '')
    throw new RuleSyntaxError(text, `its parentheses are empty; write ${name} for every call`);
  if (/^[^('"]*\)[\s,;]*\w+\(/.test(specifier))
    throw new RuleSyntaxError(text, 'it holds more than one rule');
  return specifier === '*' ? { tool } : { tool, specifier };
}

export function parseRule(
  text: string,
  source: Pick<Rule, 'list' | 'layer' | 'maintainerOnly'>,
  root: string,
): Rule {
  const { tool, specifier } = splitRule(text);
  const [, name, value = ''] = /^(\w+):(.+)$/s.exec(specifier ?? '') ?? [];
  // `timeout` is one of Bash's inputs, but this spelling means the program.
  const isProgram = tool === 'Bash' && specifier === 'timeout:*';
  const testsInput =
    !isProgram && name !== undefined && source.list !== 'allow' && !MAIN_FIELDS.includes(name);
  return {
    ...source,
    text,
    tool,
    specifier,
    namesTool: toolMatcher(tool, source.list),
    reach: specifier === undefined ? { kind: 'all' } : reachOf(text, tool, specifier, source.list, root),
    parameter: testsInput ? { name, fits: starMatcher(value.trim()) } : undefined,
  };
}

function toolMatcher(tool: string, list: RuleList): (name: string) => boolean {
  const [, server] = /^mcp__((?:(?!__).)+)/.exec(tool) ?? [];
  // An allow rule must name what it trusts: a wildcard may only follow one MCP server's name.
  if (list === 'allow' && (server ?? tool).includes('*')) return () => false;
  return starMatcher(tool === `mcp__${server}` ? `${tool}__*` : tool);
}

function reachOf(text: string, tool: string, specifier: string, list: RuleList, root: string): Reach {
  if (READ_TOOLS.includes(tool) || EDIT_TOOLS.includes(tool)) {
    // Claude Code consults paths only on Read and Edit. A restriction written on another tool is honoured here.
    if (list === 'allow' && tool !== 'Read' && tool !== 'Edit') return { kind: 'nothing' };
    const access = READ_TOOLS.includes(tool) ? 'read' : 'edit';
    return { kind: 'path', access, pattern: pathPattern(specifier, list, root) };
  }
  if (tool !== 'WebFetch') return { kind: 'text', pattern: textPattern(specifier) };
  const [, domain] = /^domain:\s*([^\s/@]+)$/.exec(specifier) ?? [];
  if (domain === undefined || /^[^:]+:\d+$/.test(domain)) {
    throw new RuleSyntaxError(
      text,
      'write it as WebFetch(domain:example.com), without a scheme, port or path',
    );
  }
  return { kind: 'host', fits: hostMatcher(domain) };
}
