// The types that a repository defines. They can only narrow what the session allows, so they need no trust.
import { posix } from 'node:path';
import type { ModelSize } from '@/lib/protocol/models';
import { cutMiddle } from '@/lib/text/cut';
import { compileRule } from '@/server/permissions/rules/compile';
import { type Rule, RuleSyntaxError } from '@/server/permissions/rules/rule';
import { perCommit } from '@/server/session/agent-files/agent-files';
import type { AgentFile, Reading } from '@/server/session/agent-files/file-source';
import { Frontmatter } from '@/server/session/agent-files/frontmatter';
import { BUILT_IN_TYPES, findType, MAX_STEPS, type SubagentType } from './types';

const MAX_BODY_CHARS = 60_000;
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

/** Fields whose absence an author would notice. Those that only decorate, such as `color`, pass in silence. */
const IGNORED = ['hooks', 'mcpServers', 'skills', 'memory', 'background', 'isolation', 'initialPrompt'];

export interface Definitions {
  /** The built-in types come first. */
  types: SubagentType[];
  warnings: string[];
}

export const definitionsOf = perCommit(async (source) =>
  readDefinitions(await source.readFolder('.claude/agents', /(?<!(^|\/)README)\.md$/i)),
);

export function readDefinitions({ files, warnings: unread }: Reading): Definitions {
  const types = [...BUILT_IN_TYPES];
  const warnings = [...unread];
  for (const file of files) {
    const fields = new Frontmatter(file.text);
    const type = readType(file, fields);
    if (typeof type === 'string') {
      warnings.push(`${file.path} was not loaded: ${type}.`);
      continue;
    }
    const earlier = findType(types, type.name);
    if (!earlier) types.push(type);
    else if (BUILT_IN_TYPES.includes(earlier)) types[types.indexOf(earlier)] = inPlaceOf(earlier, type);
    else fields.problems.push(`an earlier file defines ${earlier.name}, so this one is not used`);
    warnings.push(...fields.problems.map((problem) => `${file.path}: ${problem}.`));
  }
  return { types, warnings };
}

/** People and their rules count on a built-in type's name, and on its being read-only. */
function inPlaceOf({ name, readOnly, work }: SubagentType, type: SubagentType): SubagentType {
  return { ...type, name, readOnly: readOnly || type.readOnly, work: type.tools ? undefined : work };
}

/** Gives the reason, if there is no type to be had. What could not be read may have been a limit. */
function readType({ path }: AgentFile, fields: Frontmatter): SubagentType | string {
  const { body, problems } = fields;
  if (problems[0]) return problems[0];
  const name = (fields.text('name') ?? posix.basename(path).slice(0, -3)).replace(/\s+/g, '-');
  const purpose = fields.text('description')?.replace(/\s+/g, ' ');
  if (!purpose) return 'it has no description';
  if (!NAME.test(name)) return 'its name should be up to 64 letters, digits and hyphens';

  let tools: Rule[] | undefined;
  let denied: Rule[] | undefined;
  try {
    [tools, denied] = ['tools', 'disallowedTools'].map((key) =>
      fields.list(key)?.map((text) => compileRule(text, 'deny', 'repository')),
    );
  } catch (error) {
    if (!(error instanceof RuleSyntaxError)) throw error;
    return error.message.replace(/^The/, 'the').replace(/\.$/, '');
  }
  const partial = tools?.filter(({ tool, specifier }) => specifier !== undefined && tool !== 'Agent') ?? [];
  if (partial[0])
    problems.push(`tools takes whole tools, so ${partial[0].text} gives all of ${partial[0].tool}`);

  const mode = fields.text('permissionMode') ?? 'default';
  const ignored = IGNORED.filter((key) => fields.value(key));
  if (mode !== 'default' && mode !== 'plan') ignored.unshift(`permissionMode: ${mode}`);
  if (ignored.length > 0) problems.push(`Berth ignores ${ignored.join(', ')}`);

  return {
    name,
    purpose,
    instructions:
      `# Your part: ${name}\n\nThe repository describes it in \`${path}\`. Where this differs from the ` +
      `general advice above, follow this.\n\n${cutMiddle(body || purpose, MAX_BODY_CHARS)}`,
    tools: tools?.map(({ tool }) => tool),
    deny: denied?.map(({ text }) => text) ?? [],
    readOnly: mode === 'plan',
    modelSize: sizeOf(fields.text('model')),
    maxSteps: stepsOf(fields),
  };
}

/** An endpoint has two models, and a file cannot name another. */
function sizeOf(model = 'inherit'): ModelSize | undefined {
  if (model.toLowerCase() === 'inherit') return undefined;
  return /haiku|^small$/i.test(model) ? 'small' : 'main';
}

function stepsOf(fields: Frontmatter): number {
  const steps = Number(fields.text('maxTurns') ?? MAX_STEPS);
  if (Number.isInteger(steps) && steps >= 1 && steps <= MAX_STEPS) return steps;
  fields.problems.push(`maxTurns should be a whole number from 1 to ${MAX_STEPS}, so it is ${MAX_STEPS}`);
  return MAX_STEPS;
}
