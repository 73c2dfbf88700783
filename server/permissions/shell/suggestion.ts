// The rule that a card offers for a command. People accept it unread, so in doubt it is the exact call.
import { literally } from '@/server/permissions/rules/text-pattern';
import { fileArguments } from './known-commands';
import { afterOptions, isExact, programOf, type ShellWord, sourceOf, withoutAssignments } from './words';
import { plainGitCalls } from './wrappers';

/** Their arguments are code, or name it. */
const INTERPRETERS =
  /^(node(js)?|tsx|ts-node|deno|bun|(python|pypy|ruby|perl|php|lua)[\d.]*|Rscript|java|pwsh|(ba|da|z|k|fi)?sh|source|\.|eval|[gm]?awk|sed|sqlite3|psql|mysql)$/;
/** With one of these and no operand, an interpreter reads no code from its input. */
const NEEDS_NO_CODE = /^(-[vVh]|--(version|help|test))$/;
/** Known to have no subcommands, like the programs whose arguments are known to be files. */
const PLAIN = /^(curl|wget|pytest|jest|tsc|eslint|prettier|mypy|chmod|ln)$/;
/** After these comes the name of what is run. */
const RUNS = /^(run|run-script|exec|x|dlx)$/;

export const isInterpreter = (words: readonly ShellWord[]): boolean => INTERPRETERS.test(programOf(words));

/** A `Bash` rule's specifier. There is none if even the exact call could run something else next time. */
export function suggestionFor(words: readonly ShellWord[], runsOthers: boolean): string | undefined {
  const command = withoutAssignments(words);
  const length = runsOthers ? undefined : prefixLength(command);
  if (length) return `${literally(sourceOf(words.slice(0, words.length - command.length + length)))}:*`;
  const isOpen = command.some(({ certainty }) => certainty === 'unknown') || runsItsInput(command);
  return isOpen ? undefined : literally(sourceOf(words));
}

/** How many words name the program and its subcommand, as in `git commit` or `npm run build`. */
function prefixLength(command: ShellWord[]): number | undefined {
  const program = programOf(command);
  // Agreeing to one deletion says little about the next.
  if (program === 'rm' || isInterpreter(command)) return undefined;
  const { reads, edits } = fileArguments(command);
  if (PLAIN.test(program) || reads.length + edits.length > 0) return 1;

  const gitsOwn = program === 'git' ? command.length - (plainGitCalls(command).at(-1)?.length ?? 0) : 0;
  const length = gitsOwn + (RUNS.test(command[1]?.value ?? '') ? 3 : 2);
  const last = command.slice(length - 1);
  const isNamed = /^[\w@./][^=\s]*$/.test(last[0]?.value ?? '') && command.slice(0, length).every(isExact);
  return isNamed && !isInterpreter(last) ? length : undefined;
}

/** As `python3 -` does, also behind a runner such as `uv run`. */
function runsItsInput(command: ShellWord[]): boolean {
  const at = command.findIndex((word, index) => (index === 0 || word.value !== '.') && isInterpreter([word]));
  if (at === -1 || programOf(command) === 'rm') return false;
  const args = command.slice(at + 1);
  const options = args.slice(0, args.length - afterOptions(args).length).map(({ value }) => value);
  if (options.includes('-')) return true;
  return options.length === args.length && !options.some((option) => NEEDS_NO_CODE.test(option));
}
