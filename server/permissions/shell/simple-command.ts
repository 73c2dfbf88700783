import type { CommandNeed } from '@/server/permissions/need';
import { effectOf, fileArguments } from './known-commands';
import { isAssignment, isExact, literal, programOf, type ShellWord } from './words';
import { harmlesslyWrapped, isPlainShellCall, plainGitCalls, scriptOf, wrappedCommands } from './wrappers';

const MAX_WRAPPED = 32;

/** Variables that allow rules look past, because they cannot make a program run other code. */
const HARMLESS_VARIABLES =
  /^(CI|NODE_ENV|TZ|LANG|LC_ALL|TERM|NO_COLOR|FORCE_COLOR|DEBUG|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|GIT_OPTIONAL_LOCKS)=|^(GIT_)?PAGER=(cat)?$/;

/** What these run is named by their first argument, so a rule without it would allow any code. */
const INTERPRETERS = /^(node|tsx|deno|bun|python[\d.]*|ruby|perl|php|bash|sh|zsh|source|\.)$/;

/** One simple command, and each command that it runs in turn, without their assignments. */
export function unwrap(words: readonly ShellWord[]): ShellWord[][] | 'too deep' {
  const found = [withoutAssignments(words)];
  for (const command of found) {
    found.push(...wrappedCommands(command).map(withoutAssignments));
    if (found.length > MAX_WRAPPED) return 'too deep';
  }
  return found;
}

function withoutAssignments(words: readonly ShellWord[]): ShellWord[] {
  const start = words.findIndex((word) => !isAssignment(word));
  return start === -1 ? [] : words.slice(start);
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
    // Agreeing to one deletion says little about the next.
    suggestion: exactOnly || programOf(core) === 'rm' ? sourceOf(core) : suggestedPrefix(core),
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

/** The program and its subcommand or script, such as `git commit` or `npm run build`, without its files. */
function suggestedPrefix(words: readonly ShellWord[]): string {
  const command = withoutAssignments(words);
  const isName = (index: number): boolean => /^[a-z][\w:./-]*$/i.test(command[index]?.source ?? '');
  const second = command[1]?.value ?? '';
  const hasThird = ['run', 'exec', '-m'].includes(second) && isName(2);
  const { reads, edits } = fileArguments(command);
  const hasSecond = INTERPRETERS.test(programOf(command))
    ? /^[\w./][\w./-]*$/.test(command[1]?.source ?? '')
    : isName(1) && !/[./]/.test(second) && reads.length + edits.length === 0;
  const length = words.length - command.length + (hasThird ? 3 : hasSecond ? 2 : 1);
  return `${sourceOf(words.slice(0, length))}:*`;
}

const sourceOf = (words: readonly ShellWord[]): string => words.map(({ source }) => source).join(' ');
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
