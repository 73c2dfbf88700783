// A commit's skills and commands. A command is a skill in one file.
import { posix } from 'node:path';
import type { SkillSummary } from '@/lib/protocol/knowledge';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutLine, headOf } from '@/lib/text/cut';
import { compileRule } from '@/server/permissions/rules/compile';
import { type Rule, RuleSyntaxError } from '@/server/permissions/rules/rule';
import { perCommit } from '@/server/session/agent-files/agent-files';
import type { AgentFile } from '@/server/session/agent-files/file-source';
import { Frontmatter } from '@/server/session/agent-files/frontmatter';
import { commandsIn, positionsIn } from './substitute';

const MAX_DESCRIPTION_CHARS = 1536;
const MAX_HINT_CHARS = 200;
const SKILL_FILE = /^[^/]+\/SKILL\.md$/i;
/** Fields of other agents that would change how the skill runs. */
const IGNORED_FIELDS = ['context', 'agent', 'background', 'model', 'hooks'];

/** The earlier folder wins a name. */
const FOLDERS = [
  { folder: '.claude/skills', kind: 'skill', wanted: SKILL_FILE },
  { folder: '.agents/skills', kind: 'skill', wanted: SKILL_FILE },
  { folder: '.claude/commands', kind: 'command', wanted: /\.md$/i },
] as const;

export interface Skill extends SkillSummary {
  body: string;
  argumentNames: string[];
  /** Its `allowed-tools`. */
  grants: Rule[];
  /** Its `disallowed-tools`. */
  denials: Rule[];
  /** What it asks for and does not get. People are told when it is used. */
  omissions: string[];
}

export interface Catalogue {
  skills: Skill[];
  warnings: string[];
}

export const folderOf = ({ path }: { path: string }): string => posix.join(WORKSPACE, posix.dirname(path));

export const catalogueOf = perCommit(async (source): Promise<Catalogue> => {
  const readings = await Promise.all(
    FOLDERS.map(async (place) => ({ ...place, ...(await source.readFolder(place.folder, place.wanted)) })),
  );
  const skills = new Map<string, Skill>();
  const warnings = readings.flatMap((reading) => reading.warnings);
  for (const { folder, kind, files } of readings) {
    for (const file of files) {
      const stem = posix.relative(
        folder,
        kind === 'skill' ? posix.dirname(file.path) : file.path.slice(0, -3),
      );
      const name = stem.replaceAll('/', ':').replace(/\s+/g, '-');
      if (skills.has(name)) continue;
      const { skill, problems } = readSkill(file, name, kind);
      if (skill) skills.set(name, skill);
      warnings.push(...problems.map((problem) => `${file.path}: ${problem}.`));
    }
  }
  return { skills: [...skills.values()], warnings };
});

function readSkill(
  { path, text }: AgentFile,
  name: string,
  kind: Skill['kind'],
): { skill?: Skill; problems: string[] } {
  const fields = new Frontmatter(text);
  const { body, problems } = fields;
  const stated = [fields.text('description'), fields.text('when_to_use')].filter(Boolean).join(' ');
  if (body === '' && stated === '') return { problems: ['it is empty, so it was not loaded'] };

  const argumentHint = fields.text('argument-hint');
  const forPeople = fields.flag('user-invocable') ?? true;
  const disabled = fields.flag('disable-model-invocation');
  // What could not be read may have been meant to keep the agent away.
  const forAgent = !(disabled ?? problems.length > 0) && (kind === 'skill' || stated !== '');
  if (problems.length > 0 && !forAgent) problems.push(`${problems.pop()}, so the agent is not offered it`);
  const argumentNames = fields.list('arguments') ?? [];
  const positions = positionsIn(body, argumentNames);
  if (argumentHint && /\$1\b/.test(body) && positions.has(1) && !positions.has(0)) {
    problems.push('it uses $1 but not $0. Arguments count from zero, so $1 is the second');
  }
  const skill = {
    name,
    kind,
    path,
    description: headOf((stated || firstParagraph(body)).replace(/\s+/g, ' '), MAX_DESCRIPTION_CHARS),
    argumentHint: argumentHint && headOf(argumentHint, MAX_HINT_CHARS),
    forPeople,
    forAgent,
    body: body || stated,
    argumentNames,
    omissions: omissionsOf(fields),
    grants: (fields.list('allowed-tools') ?? []).flatMap((rule) => ruleOf(rule, 'allow', path, problems)),
    denials: (fields.list('disallowed-tools') ?? []).flatMap((rule) => ruleOf(rule, 'deny', path, problems)),
  };
  return { skill, problems };
}

function omissionsOf(fields: Frontmatter): string[] {
  const ignored = IGNORED_FIELDS.filter((key) => (fields.value(key) ?? 'inherit') !== 'inherit');
  const example = commandsIn(fields.body).find(({ isExample }) => isExample);
  return [
    ...(ignored.length > 0 ? [`these fields have no effect in Berth: ${ignored.join(', ')}`] : []),
    ...(example
      ? [
          `!\`${cutLine(example.command, 100)}\` did not run, since its code block holds other text or is not closed`,
        ]
      : []),
  ];
}

/** A title says little, so it is taken only where nothing else is there. */
function firstParagraph(body: string): string {
  const paragraphs = body.replace(/^(#+ .*|---)$/gm, '').split(/\n\s*\n/);
  return (paragraphs.find((paragraph) => paragraph.trim() !== '') ?? body.replace(/^#+ /gm, '')).trim();
}

function ruleOf(rule: string, list: 'allow' | 'deny', path: string, problems: string[]): Rule[] {
  const text = rule.replace(/\$\{CLAUDE_(SKILL|PROJECT)_DIR\}/g, (_token, which) =>
    which === 'SKILL' ? folderOf({ path }) : WORKSPACE,
  );
  try {
    return [compileRule(text, list, 'repository')];
  } catch (error) {
    if (!(error instanceof RuleSyntaxError)) throw error;
    const [field, effect] = list === 'allow' ? ['allowed-tools', 'grants'] : ['disallowed-tools', 'forbids'];
    problems.push(`${JSON.stringify(rule)} in ${field} is not a rule, and ${effect} nothing`);
    return [];
  }
}
