// Programs whose job is to run another command.
import { afterOptions, isAssignment, isExact, literal, programOf, type ShellWord, SUPPLIED } from './words';

interface Wrapper {
  /** Options that take a value. */
  valued?: string;
  /** Arguments between the options and the command. */
  operands?: number;
  /** Its option that names the folder to run in. A value may be joined to it. */
  folder?: RegExp;
  /** Changes nothing that an allow rule's author would mind. */
  harmless?: boolean;
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    timeout: { valued: '-s --signal -k --kill-after', operands: 1, harmless: true },
    time: { valued: '-f --format -o --output' },
    nice: { valued: '-n --adjustment', harmless: true },
    nohup: { harmless: true },
    stdbuf: { valued: '-i -o -e --input --output --error', harmless: true },
    command: { harmless: true },
    builtin: { harmless: true },
    exec: { valued: '-a' },
    env: { valued: '-u --unset -C --chdir -a --argv0', folder: /^(-[iv0]*C|--chdir=?)/ },
    xargs: { valued: '-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars' },
    sudo: {
      valued: '-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir',
      folder: /^(-[EHn]*D|--chdir=?)/,
    },
    doas: { valued: '-u -C' },
    setsid: {},
    ionice: { valued: '-c -n --class --classdata' },
    chrt: { operands: 1 },
    taskset: { operands: 1 },
    flock: { valued: '-w -E --timeout --conflict-exit-code', operands: 1 },
    busybox: {},
    unbuffer: {},
    strace: { valued: '-e -o -p -s -E -u' },
  }),
);

const SHELLS = ['bash', 'sh', 'dash', 'ash', 'zsh', 'ksh'];
const FIND_ACTIONS = ['-exec', '-execdir', '-ok', '-okdir'];

/** The commands that these words run as lists of words, which may start with assignments. */
export function wrappedCommands(words: readonly ShellWord[]): ShellWord[][] {
  const program = programOf(words);
  if (program === 'find') return findCommands(words);
  const wrapper = WRAPPERS.get(program);
  if (!wrapper || onlyLooksUp(words) || scriptOf(words)) return [];
  const inner = afterOptions(words.slice(1), wrapper.valued).slice(wrapper.operands ?? 0);
  if (inner.length === 0) return [];
  if (program !== 'xargs') return [inner];
  const options = words.slice(1, -inner.length).map(({ value }) => value);
  const slot = /(?:^| )(?:-\w*I ?|-i|--replace=?)(\S*)/.exec(options.join(' '));
  return [slot ? withSupplied(inner, slot[1] || '{}') : [...inner, SUPPLIED]];
}

/** Where a wrapper runs its command, as in `env -C folder`. */
export function folderOfWrapper(words: readonly ShellWord[]): ShellWord | undefined {
  const { valued, folder } = WRAPPERS.get(programOf(words)) ?? {};
  if (!folder) return undefined;
  const own = words.slice(0, words.length - afterOptions(words.slice(1), valued).length);
  const at = own.findLastIndex(({ value }) => folder.test(value));
  const option = own[at];
  if (!option) return undefined;
  const value = option.value.replace(folder, '');
  return value ? { ...option, value } : own[at + 1];
}

/** The command inside a wrapper that allow rules look past. */
export function harmlesslyWrapped(words: readonly ShellWord[]): ShellWord[] | undefined {
  const [first, second] = words;
  const plainXargs = first?.value === 'xargs' && !second?.value.startsWith('-');
  if (!first || !(plainXargs || WRAPPERS.get(first.value)?.harmless)) return undefined;
  const [inner] = wrappedCommands(words);
  const ownWords = words.slice(
    0,
    words.findIndex((word) => word === inner?.[0]),
  );
  return inner?.[0] && ownWords.every(isExact) && !isAssignment(inner[0]) ? inner : undefined;
}

export function onlyLooksUp([first, second]: readonly ShellWord[]): boolean {
  return first?.value === 'command' && /^-p?[vV]$/.test(second?.value ?? '');
}

function findCommands(words: readonly ShellWord[]): ShellWord[][] {
  return words.flatMap(({ value }, start) => {
    if (!FIND_ACTIONS.includes(value)) return [];
    const end = words.findIndex((word, index) => index > start && [';', '+'].includes(word.value));
    return [withSupplied(words.slice(start + 1, end === -1 ? undefined : end), '{}')];
  });
}

function withSupplied(words: ShellWord[], slot: string): ShellWord[] {
  return words.map((word) => {
    const at = word.value.indexOf(slot);
    return at === -1 ? word : { ...word, certainty: 'unknown', fixedStart: word.fixedStart.slice(0, at) };
  });
}

/** The shell text that these words run, or `stdin` if they run whatever they are fed. */
export function scriptOf(words: readonly ShellWord[]): ShellWord | 'stdin' | undefined {
  const program = programOf(words);
  const rest = words.slice(1);
  const after = (option: RegExp): ShellWord[] => {
    const at = rest.findIndex(({ value }) => option.test(value));
    return at === -1 ? [] : rest.slice(at + 1);
  };
  if (SHELLS.includes(program)) return shellScript(rest);
  switch (program) {
    case 'eval':
      return joined(rest[0]?.value === '--' ? rest.slice(1) : rest);
    case 'watch':
      return joined(afterOptions(rest, '-n --interval'));
    case 'trap':
      return afterOptions(rest)[0];
    case 'flock':
    case 'su':
    case 'script':
      return after(/^(-\w*c|--command)$/)[0];
    case 'env': {
      const options = rest.slice(0, rest.length - afterOptions(rest).length);
      return options.some(({ value }) => /^(-\w*S|--split-string)/.test(value)) ? SUPPLIED : undefined;
    }
    case 'source':
    case '.':
      return scriptFile(rest[0]);
    // These make a later name mean another command.
    case 'alias':
    case 'hash':
      return rest.some(({ value }) => /=|^-p/.test(value)) ? SUPPLIED : undefined;
    default:
      return undefined;
  }
}

function shellScript(args: readonly ShellWord[]): ShellWord | 'stdin' | undefined {
  const normalised = args.map((word) =>
    /^\+\w+$/.test(word.value) ? literal(`-${word.value.slice(1)}`) : word,
  );
  const operands = afterOptions(normalised, '-o -O --rcfile --init-file');
  const options = args.slice(0, args.length - operands.length).map(({ value }) => value);
  if (options.includes('--version') || options.includes('--help')) return undefined;
  if (options.some((option) => /^-\w*c/.test(option))) return operands[0] ?? SUPPLIED;
  return operands.length === 0 || options.some((option) => /^-\w*s/.test(option))
    ? 'stdin'
    : scriptFile(operands[0]);
}

/** A script in a file is beyond the rules, but text that is piped in as if it were one is not. */
function scriptFile(file: ShellWord | undefined): ShellWord | 'stdin' | undefined {
  if (!file) return undefined;
  if (/^\/(dev\/(stdin|fd\/)|proc\/)/.test(file.value)) return 'stdin';
  return file.source.startsWith('<(') || (!isExact(file) && !file.value.includes('/')) ? SUPPLIED : undefined;
}

function joined(words: readonly ShellWord[]): ShellWord {
  return words.every(isExact) ? literal(words.map(({ value }) => value).join(' ')) : SUPPLIED;
}

/** Whether the words are only a shell being handed a script, so that the script's commands say it all. */
export function isPlainShellCall([first, flags, script]: readonly ShellWord[]): boolean {
  return (
    ['bash', 'sh'].includes(first?.value ?? '') && /^-[eux]*c[eux]*$/.test(flags?.value ?? '') && !!script
  );
}

const GIT_VALUED = '-C -c --git-dir --work-tree --namespace --config-env --attr-source';

/** A call of git as it would be written after `cd`, and without any of git's own options. */
export function plainGitCalls(words: readonly ShellWord[]): ShellWord[][] {
  const subcommand = afterOptions(words.slice(1), GIT_VALUED);
  const options = words.slice(1, words.length - subcommand.length);
  const others = options.filter(({ value }, at) => value !== '-C' && options[at - 1]?.value !== '-C');
  return [others, []].map((kept) => [literal('git'), ...kept, ...subcommand]);
}
