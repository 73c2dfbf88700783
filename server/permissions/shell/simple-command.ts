import type { CommandNeed } from '@/server/permissions/need';
import { literally } from '@/server/permissions/rules/text-pattern';
import { effectOf, fileArguments } from './known-commands';
import {
  afterOptions,
  isAssignment,
  isExact,
  literal,
  programOf,
  type ShellWord,
  sourceOf,
  withoutAssignments,
} from './words';
import { harmlesslyWrapped, isPlainShellCall, plainGitCalls, scriptOf, wrappedCommands } from './wrappers';

const MAX_WRAPPED = 32;

/** Variables that allow rules look past, because they cannot make a program run other code. */
const HARMLESS_VARIABLES =
  /^(CI|NODE_ENV|TZ|LANG|LC_ALL|TERM|NO_COLOR|FORCE_COLOR|DEBUG|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|GIT_OPTIONAL_LOCKS)=|^(GIT_)?PAGER=(cat)?$/;

/** One simple command, and each command that it runs in turn, without their assignments. */
export function unwrap(words: readonly ShellWord[]): ShellWord[][] | 'too deep' {
  const found = [withoutAssignments(words)];
  for (const command of found) {
    found.push(...wrappedCommands(command).map(withoutAssignments));
    if (found.length > MAX_WRAPPED) return 'too deep';
  }
  return found;
}

/** `words` start with the command's assignments; `unwrapped` comes from `unwrap`. */
export function commandNeed(words: readonly ShellWord[], unwrapped: ShellWord[][]): CommandNeed {
  const allowed = allowedSpellings(words);
  const core = allowed.at(-1) ?? [];
  const guarded = [words].concat(...unwrapped.map(guardedSpellings));
  const exactOnly = runsOthers(core);
  const script = scriptOf(core);
  return {
    kind: 'command',
    text: sourceOf(words),
    allowAs: [...new Set(allowed.map(sourceOf).concat(allowed.map(unquoted)))],
    guardAs: [...new Set(guarded.map(sourceOf).concat(guarded.map(valuesOf)))],
    openEnded: guarded
      .slice(1)
      .filter((spelling) => !spelling.every(isExact))
      .flatMap(fixedStartOf),
    exactOnly,
    effect: core.every(isAssignment) ? assignmentEffect(core) : effectOf(core),
    implied: isPlainShellCall(core) && typeof script === 'object' && isExact(script),
    suggestion: () => suggestionFor(core, exactOnly),
  };
}

/** The command as written, then with each harmless assignment and wrapper taken off its front. */
function allowedSpellings(words: readonly ShellWord[]): (readonly ShellWord[])[] {
  const [first, ...rest] = words;
  const harmless = first && rest.length > 0 && isExact(first) && HARMLESS_VARIABLES.test(first.value);
  const inner = harmless ? rest : harmlesslyWrapped(words);
  return inner ? [words, ...allowedSpellings(inner)] : [words];
}

function guardedSpellings(words: ShellWord[]): ShellWord[][] {
  const [first, ...args] = words;
  if (!first || !isExact(first)) return [];
  const program = programOf(words);
  return [words, [literal(program), ...args], ...(program === 'git' ? plainGitCalls(words) : [])];
}

function runsOthers(words: readonly ShellWord[]): boolean {
  const command = withoutAssignments(words);
  const program = programOf(command);
  const deletes = program === 'find' && command.some(({ value }) => value === '-delete');
  return deletes || program === 'watch' || wrappedCommands(command).length > 0;
}

/** Programs take their settings from upper-case variables, so a lower-case one is the script's own. */
function assignmentEffect(assignments: readonly ShellWord[]): 'reads' | undefined {
  const isOwn = ({ value }: ShellWord): boolean =>
    /^[a-z_][a-z\d_]*=/.test(value) && !/^(npm_|\w+_proxy=)/.test(value);
  return assignments.every(isOwn) ? 'reads' : undefined;
}

const valuesOf = (words: readonly ShellWord[]): string => words.map(({ value }) => value).join(' ');

/** Without the quotes that change nothing. */
function unquoted(words: readonly ShellWord[]): string {
  return words
    .map((word) => (isExact(word) && /^\S+$/.test(word.value) ? word.value : word.source))
    .join(' ');
}

function fixedStartOf(words: readonly ShellWord[]): string[] {
  const open = words.findIndex((word) => !isExact(word));
  return open === -1
    ? []
    : [
        words
          .slice(0, open + 1)
          .map(({ fixedStart }) => fixedStart)
          .join(' '),
      ];
}

// The rule that a card offers for a command. People accept it unread, so in doubt it is the exact call.

/** Their arguments are code, or name it. */
const INTERPRETERS =
  /^(node(js)?|tsx|ts-node|deno|bun|(python|pypy|ruby|perl|php|lua)[\d.]*|Rscript|java|pwsh|(ba|da|z|k|fi)?sh|source|\.|eval|[gm]?awk|sed|sqlite3|psql|mysql)$/;
/** With one of these and no operand, an interpreter reads no code from its input. */
const NEEDS_NO_CODE = /^(-[vVh]|--(version|help|test))$/;
/** Known to have no subcommands, like the programs whose arguments are known to be files. */
const PLAIN = /^(curl|wget|pytest|jest|tsc|eslint|prettier|mypy|chmod|ln)$/;
/** After these comes the name of what is run. */
const RUNS = /^(run|run-script|exec|x|dlx)$/;

const isInterpreter = (words: readonly ShellWord[]): boolean => INTERPRETERS.test(programOf(words));

/** A `Bash` rule's specifier. There is none if even the exact call could run something else next time. */
function suggestionFor(words: readonly ShellWord[], runsOthers: boolean): string | undefined {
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
