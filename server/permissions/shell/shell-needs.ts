import { posix } from 'node:path';
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash';
import { HOME } from '@/lib/executor/operation';
import type { FileNeed, Need } from '@/server/permissions/need';
import { fileArguments } from './known-commands';
import { commandNeed, unwrap } from './simple-command';
import { afterOptions, isExact, literal, programOf, readWord, type ShellWord, SUPPLIED } from './words';
import { folderOfWrapper, scriptOf } from './wrappers';

const MAX_CHARS = 200_000;
const MAX_NESTING = 8;
const MAX_FOLDERS = 16;
const NOT_FILES = /^\/dev\/(null|stdin|stdout|stderr|tty|fd\/\d+)$/;

/** The set-up, the rules and the instructions each ask about a call's command, one after another. */
let last: { line: string; cwd: string; needs: Need[] } | undefined;

/** All that a command line would do: each simple command wherever it stands, and the files that they name. */
export function shellNeeds(line: string, cwd: string): Need[] {
  if (last?.line !== line || last.cwd !== cwd) {
    const reader = new ShellReader(cwd);
    reader.readScript(line);
    last = { line, cwd, needs: reader.needs };
  }
  return [...last.needs];
}

class ShellReader {
  readonly needs: Need[] = [];
  /** Every folder that a `cd` so far may have led to; none once that is unknown. */
  #folders: string[];
  #nesting = 0;
  #evaluatesValues = false;
  #quotedSubstitution?: string;

  constructor(cwd: string) {
    this.#folders = [cwd];
  }

  readScript(source: string): void {
    if (source.length > MAX_CHARS || this.#nesting === MAX_NESTING) return this.#unknown(source);
    this.#nesting += 1;
    try {
      this.#visit(parse(source), source);
    } catch {
      this.#unknown(source);
    }
    this.#nesting -= 1;
    // Bash runs a substitution that it meets while evaluating a value, even one that was quoted.
    if (this.#evaluatesValues && this.#quotedSubstitution) this.#unknown(this.#quotedSubstitution);
  }

  #visit(node: SyntaxNode, source: string): void {
    if (node.type === 'Script' && node.errors?.length) this.#unknown(source);
    if (isUnparsedSubstitution(node)) this.#unknown(source);
    if (evaluatesValue(node)) this.#evaluatesValues = true;
    if (node.type === 'Word' && /\w\[.*(\$\(|`)/s.test(readWord(node).fixedStart.slice(0, 1000))) {
      this.#quotedSubstitution = node.text;
    }
    if (node.type === 'For' && /[A-Z]/.test(node.name.value))
      this.#command([literal(`${node.name.value}=…`)]);
    if (node.type === 'Redirect') this.#redirect(node);
    // Substitutions and redirects come first, as they do when the command runs.
    forEachChild(node, (child) => this.#visit(child, source));
    if (node.type === 'Command') this.#command(wordsOf(node), node);
  }

  #command(words: ShellWord[], node?: Command): void {
    if (words.length === 0) return;
    const unwrapped = unwrap(words);
    if (unwrapped === 'too deep') return this.#unknown(words.map(({ source }) => source).join(' '));
    const need = commandNeed(words, unwrapped);
    this.needs.push(need);

    for (const command of unwrapped) {
      const [first] = command;
      if (!first) continue;
      const program = programOf(command);
      if (!isExact(first) || definesGitAlias(command)) this.#unknown(need.text);
      if (['let', 'declare', 'local', 'typeset', 'read', 'printf', 'unset', 'test', '['].includes(program)) {
        this.#evaluatesValues = true;
      }
      const folder = folderOfWrapper(command);
      if (folder) this.#changeFolder(folder, []);
      const script = scriptOf(command);
      const text = script === 'stdin' ? inputOf(node) : script;
      if (text && isExact(text)) this.readScript(text.value);
      else if (text) this.#unknown(need.text);

      const { reads, edits, editsIfFolder = [], removes = [] } = fileArguments(command);
      for (const word of reads) this.#file('read', word, { implied: true });
      for (const word of removes) this.#file('edit', word, { implied: true, whole: true });
      for (const word of edits) this.#file('edit', word, { implied: true });
      for (const word of editsIfFolder) this.#file('edit', word, { implied: true, ifFolder: true });
      if (program === 'cd' || program === 'pushd')
        this.#changeFolder(afterOptions(command.slice(1))[0], command);
    }
  }

  #redirect({ operator, target }: Redirect): void {
    if (!target || /^[<>]\(/.test(target.text)) return;
    const word = readWord(target);
    const copiesDescriptor = operator.endsWith('&') && isExact(word) && /^(\d+-?|-)$/.test(word.value);
    if (copiesDescriptor) return;
    if (operator.startsWith('<')) this.#file('read', word, { implied: true });
    if (operator.includes('>')) this.#file('edit', word, { implied: false });
  }

  #file(
    kind: FileNeed['kind'],
    word: ShellWord,
    marks: Pick<FileNeed, 'implied' | 'ifFolder' | 'whole'>,
  ): void {
    if (word.source.startsWith('<(') || (isExact(word) && NOT_FILES.test(word.value))) return;
    const paths = this.#resolve(word.value);
    const certainty = paths.length === 0 ? 'unknown' : word.certainty;
    const text = `${kind === 'read' ? 'reading' : 'writing to'} ${word.source}`;
    this.needs.push({ kind, text, paths: paths.length === 0 ? [word.value] : paths, certainty, ...marks });
  }

  #resolve(path: string): string[] {
    return (path.startsWith('/') ? ['/'] : this.#folders).map((folder) => posix.resolve(folder, path));
  }

  /** A `cd` may fail or stand in a subshell, so the folders from before it stay possible. */
  #changeFolder(target: ShellWord | undefined, command: ShellWord[]): void {
    const goesBack = command.some(({ value }) => value === '-');
    if (goesBack || this.#folders.length === 0) return;
    const folders = new Set([...this.#folders, ...this.#resolve(target?.value ?? HOME)]);
    this.#folders = (!target || isExact(target)) && folders.size <= MAX_FOLDERS ? [...folders] : [];
  }

  #unknown(text: string): void {
    this.needs.push({ kind: 'unknown', text });
  }
}

function wordsOf({ prefix, name, args }: Command): ShellWord[] {
  const assignments = prefix.filter((item) => item.type === 'Assignment');
  return [...assignments, ...(name ? [name] : []), ...args].map(readWord);
}

/** What a command is fed, where a here-document or here-string spells that out. */
function inputOf(node: Command | undefined): ShellWord {
  const inputs = node?.redirects.filter(({ operator }) => operator.startsWith('<')) ?? [];
  const [input] = inputs;
  if (inputs.length !== 1 || input?.descriptor) return SUPPLIED;
  if (input?.type === 'HereString' && input.target) return readWord(input.target);
  if (input?.type !== 'HereDoc') return SUPPLIED;
  return input.delimiter?.quoted || !/[$`\\]/.test(input.body.text) ? literal(input.body.text) : SUPPLIED;
}

function isUnparsedSubstitution(node: SyntaxNode): boolean {
  return 'script' in node && node.script === undefined;
}

function evaluatesValue(node: SyntaxNode): boolean {
  if (node.type === 'ParameterExpansion') return node.index !== undefined || node.prefix === '!';
  return ['ArithmeticWord', 'TestCommand', 'Slice', 'Transform'].includes(node.type);
}

function definesGitAlias(command: ShellWord[]): boolean {
  return (
    programOf(command) === 'git' && command.some(({ value }) => /^(--config-env=)?alias\.[^=]*=/i.test(value))
  );
}
