// Which tool a model meant by a name that no tool has.

/** What other agents' tools are called, as `spelling` gives it. The first that matches and is offered wins. */
const KINDS: [RegExp, string][] = [
  [/^(task|job|bash|shell|command)(output|status)/, 'BashOutput'],
  [/^(taskstop|kill|stop)/, 'KillShell'],
  [/todo|^task(create|update|list|get)|^updateplan/, 'TodoWrite'],
  [/agent|^task$|delegate/, 'Agent'],
  [/^ask|question/, 'AskUserQuestion'],
  [/websearch|searchweb|google/, 'WebSearch'],
  [/fetch|url|browse/, 'WebFetch'],
  [/edit|replace|patch|modify|update/, 'Edit'],
  [/write|createfile|save/, 'Write'],
  [/glob|find|filesearch/, 'Glob'],
  [/grep|search/, 'Grep'],
  [/^list|^dir|^tree/, 'LS'],
  [/read|view|open|^cat$|getfile/, 'Read'],
  [/bash|shell|terminal|command|exec|^run|test|^(npm|git|python)/, 'Bash'],
];
/** The share of their pairs of letters that two names must have in common to pass for a slip. */
const MIN_LIKENESS = 0.6;

/** Without case, separators, and what chat templates put around a name. */
function spelling(name: string): string {
  return name
    .replace(/^(functions?|tools?|default_api)[.:]|<\|.*/g, '')
    .replace(/[\s_-]/g, '')
    .toLowerCase();
}

/** The tool that is beyond doubt meant, and takes the same input. `Task` is an older name of `Agent`. */
export function sameTool(name: string, offered: string[]): string | undefined {
  if (offered.includes(name)) return name;
  const wanted = name === 'Task' ? 'agent' : spelling(name);
  const [only, ...others] = offered.filter((tool) => spelling(tool) === wanted);
  return others.length === 0 ? only : undefined;
}

/** A guess, which is only suggested. */
export function nearestTool(name: string, offered: string[]): string | undefined {
  const wanted = spelling(name);
  const [alike] = offered
    .map((tool) => ({ tool, share: likeness(spelling(tool), wanted) }))
    .filter(({ share }) => share >= MIN_LIKENESS)
    .sort((one, other) => other.share - one.share);
  if (name.startsWith('mcp__')) return alike?.tool;
  return KINDS.find(([kind, tool]) => kind.test(wanted) && offered.includes(tool))?.[1] ?? alike?.tool;
}

function likeness(one: string, other: string): number {
  const pairsOf = (word: string): string[] => Array.from(word.slice(1), (_, at) => word.slice(at, at + 2));
  const [ours, theirs] = [pairsOf(one), pairsOf(other)];
  return (2 * ours.filter((pair) => theirs.includes(pair)).length) / (ours.length + theirs.length);
}
