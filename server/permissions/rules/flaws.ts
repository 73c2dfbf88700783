// Rules that parse, but do not do what their author will have meant.
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { judge } from '@/server/permissions/judge';
import { READ_TOOLS, type Rule } from './rule';
import { examplesOf } from './text-pattern';

/** Claude Code's, which a repository's settings may name. */
const FOREIGN_TOOLS = `EnterPlanMode TaskStop TaskOutput EnterWorktree ExitWorktree ListMcpResourcesTool
  ReadMcpResourceTool PowerShell Cd ToolSearch Monitor LSP ListAgents Workflow Artifact CronCreate CronDelete
  CronList`.split(/\s+/);
const TAKES_TEXT = ['Bash', 'Agent', 'Skill', 'PowerShell', 'Cd'];

/** A sentence that says why the rule will not fire, whatever other rules there are. */
export function flawOf(rule: Rule, toolNames: string[]): string | undefined {
  const known = [...toolNames, ...FOREIGN_TOOLS];
  const { tool, list, reach, specifier = '' } = rule;
  if (list === 'allow' && tool.includes('*') && !rule.namesTool(tool.replaceAll('*', 'x'))) {
    return 'It never fires: an allow rule must name its tool, or its MCP server.';
  }
  if (!tool.startsWith('mcp__') && !tool.startsWith('*') && !known.some(rule.namesTool)) {
    const meant = known.find((name) => name.toLowerCase() === tool.toLowerCase());
    return `It never fires: there is no tool named ${tool}.${meant ? ` Write ${meant}.` : ''}`;
  }
  // A rule that was copied from a web page may look right and match nothing.
  const unseen = /[^\S \t\n]|\p{Cf}/u.exec(specifier)?.[0].codePointAt(0);
  if (unseen !== undefined) {
    const code = unseen.toString(16).toUpperCase().padStart(4, '0');
    return `It holds the invisible character U+${code}, and fits only text that does too. Type it again.`;
  }
  if (/^(command|file_path|path|notebook_path):(?!\*$)/.test(specifier)) {
    return `It never fires: leave out "${specifier.slice(0, specifier.indexOf(':') + 1)}".`;
  }
  if (reach.kind === 'nothing') {
    const instead = READ_TOOLS.includes(tool) ? 'Read' : 'Edit';
    return `It never fires: only Read and Edit rules allow a path. Write ${instead}(${specifier}).`;
  }
  if (reach.kind === 'path') return pathFlaw(specifier);
  if (reach.kind !== 'text') return undefined;
  if (tool === 'Bash') return commandFlaw(rule, specifier);
  return rule.parameter || TAKES_TEXT.some(rule.namesTool)
    ? undefined
    : `It never fires: ${tool} has nothing to match that against. Write ${tool} alone.`;
}

function pathFlaw(pattern: string): string | undefined {
  if (/^\/(workspace|Users|home|etc|tmp|var|root)\//.test(pattern)) {
    return `One slash starts at the project, so this means ${WORKSPACE}${pattern}. For an absolute path write /${pattern}.`;
  }
  if (pattern.startsWith('!')) return 'It never fires: a rule cannot make an exception with "!".';
  if (/\{.*,.*\}/.test(pattern)) return 'Braces are not expanded. Write one rule for each name.';
  return /\w\\[\w*]\**\w/.test(pattern) ? 'Separate folders with "/": a backslash only escapes.' : undefined;
}

/** Tries the rule on commands made from its own text. */
function commandFlaw(rule: Rule, specifier: string): string | undefined {
  if (specifier.includes(':* '))
    return '":*" is special only at the end. Here the command must contain the colon.';
  const rules = { allow: [], ask: [], deny: [], [rule.list]: [rule] };
  const parts = examplesOf(specifier, 'x').flatMap(
    (command) => judge({ tool: 'Bash', input: { command }, cwd: WORKSPACE }, rules).parts,
  );
  if (parts.some(({ decision, need }) => decision !== 'none' || need.kind === 'unknown')) return undefined;
  if (parts.some(({ need }) => need.kind === 'command' && need.exactOnly)) {
    return 'It never fires: a wildcard cannot allow a program that runs other commands. Give the whole command.';
  }
  return /[|;&<>]/.test(specifier)
    ? 'It never fires: each command of a line, and each redirect, is allowed on its own. Write a rule for each.'
    : 'It never fires: no command is spelt this way. Check its spaces.';
}
