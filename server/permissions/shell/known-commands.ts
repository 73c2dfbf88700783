// What Berth knows of common programs: which only read, and which of their arguments are files.
import { posix } from 'node:path';
import { afterOptions, isExact, operandsOf, programOf, type ShellWord } from './words';
import { onlyLooksUp } from './wrappers';

const names = (list: string): Set<string> => new Set(list.split(/\s+/));

const ALWAYS_READ_ONLY =
  names(`basename cat cd cmp comm cut df diff dirname du echo egrep false fgrep grep head id jq
  ls md5sum nl nproc od popd pushd pwd readlink realpath seq sha1sum sha256sum sleep stat tac tail tr true type
  uname wc which whoami :`);

/** Read-only unless an argument fits the pattern. */
const READ_ONLY_UNLESS = new Map([
  ['find', /^-(exec|ok|delete|fprint|fls)/],
  ['sort', /^(-\w*o|--o|--co)/],
  ['rg', /^--(pre|hostname-bin)/],
  ['tree', /^-\w*[oR]/],
  ['file', /^(-\w*C|--c)/],
  ['date', /^(-\w*s|--s)/],
  ['printf', /^-v/],
  ['test', /^-[vR]$/],
  ['[', /^-[vR]$/],
]);

const GIT_READS =
  names(`blame cat-file describe diff grep log ls-files ls-tree merge-base rev-list rev-parse shortlog
  show show-ref status`);
const GIT_LISTINGS =
  /^(branch( (-a|-r|-v|-vv|--all|--list|--show-current))*|tag( -l| --list)?|remote( -v)?|stash list|worktree list|--version)$/;
const GIT_RUNS_OR_WRITES = /^(--ou|--ext|--textc|--filt|--op|-\w*O)/;
/**
 * Git's own options that say only where or how it reads. Most settings can name a program, and so can the config
 * in a `--git-dir`, unless that is a `.git`, which is protected.
 */
const GIT_WHERE_OR_HOW = [
  /^(-P|--no-(pager|optional-locks|replace-objects|lazy-fetch|advice)|--(literal|glob|noglob|icase)-pathspecs)$/,
  /^(-C|--work-tree)=/,
  /^--git-dir=(.*\/)?\.git\/?$/,
  /^-c=((color\.[\w.]+|core\.(quote[pP]ath|abbrev))=[\w -]*|core\.pager=(cat)?|core\.fsmonitor=false)$/,
];

/** `reads` and `edits` are what the modes let run without a rule. A program called by its path is not known. */
export function effectOf(words: readonly ShellWord[]): 'reads' | 'edits' | undefined {
  const [program = '', ...args] = words.map(({ value }) => value);
  if (ALWAYS_READ_ONLY.has(program) || onlyLooksUp(words)) return 'reads';
  // An argument that the shell supplies could be any option.
  if (!words.every(isExact)) return undefined;
  const unless = READ_ONLY_UNLESS.get(program);
  if (unless) return args.some((arg) => unless.test(arg)) ? undefined : 'reads';
  if (program === 'git') return gitOnlyReads(afterWhereAndHow(args)) ? 'reads' : undefined;
  if (program === 'env' && /^(-C|--chdir(=|$))/.test(args[0] ?? '')) {
    const inner = words.slice(args[0] === '-C' || args[0] === '--chdir' ? 3 : 2);
    return inner[0]?.value !== 'env' && effectOf(inner) === 'reads' ? 'reads' : undefined;
  }
  if (program === 'sed') {
    const [flag, script = '', ...files] = args;
    const prints =
      flag === '-n' && /^\d+(,(\d+|\$))?p$/.test(script) && !files.some((file) => file.startsWith('-'));
    return prints ? 'reads' : undefined;
  }
  const plainOptions = args.every((arg) => !arg.startsWith('-') || /^-[prRv]+$/.test(arg));
  return ['mkdir', 'touch', 'cp', 'mv'].includes(program) && plainOptions ? 'edits' : undefined;
}

function afterWhereAndHow(args: string[]): string[] {
  let at = 0;
  while (at < args.length) {
    const length = /^(-[Cc]|--git-dir|--work-tree)$/.test(args[at] ?? '') ? 2 : 1;
    const option = args.slice(at, at + length).join('=');
    if (!GIT_WHERE_OR_HOW.some((pattern) => pattern.test(option))) break;
    at += length;
  }
  return args.slice(at);
}

function gitOnlyReads(args: string[]): boolean {
  if (GIT_LISTINGS.test(args.join(' '))) return true;
  return GIT_READS.has(args[0] ?? '') && !args.some((arg) => GIT_RUNS_OR_WRITES.test(arg));
}

const READS_FILES =
  names(`. base64 bat cat cmp comm cut diff file hexdump head less md5sum more nl od paste rev sha1sum
  sha256sum sort source strings tac tail uniq wc xxd zcat`);
/** The first operand is a pattern or a program, unless an option gave it. */
const READS_AFTER_PATTERN = names('awk egrep fgrep gawk grep jq rg sed');
const PATTERN_VALUED = '-A -B -C -m -g -t --glob --type --include --exclude --exclude-dir';
const EDITS_FILES = names('mkdir rm rmdir shred tee touch truncate unlink');

interface FileArguments {
  reads: ShellWord[];
  edits: ShellWord[];
  /** Written only if the folder that each is in turns out to be a folder. */
  editsIfFolder?: ShellWord[];
  /** Taken away with all that they hold. */
  removes?: ShellWord[];
}

const isRecursive = ({ value }: ShellWord): boolean => /^(-[a-zA-Z]*[rR]|--r)/.test(value);

export function fileArguments(words: readonly ShellWord[]): FileArguments {
  const program = programOf(words);
  const args = words.slice(1);
  const operands = operandsOf(args);
  if (READS_FILES.has(program)) return { reads: operands, edits: [] };
  if (program === 'rm' && args.some(isRecursive)) return { reads: [], edits: [], removes: operands };
  if (EDITS_FILES.has(program)) return { reads: [], edits: operands };
  if (program === 'cp' || program === 'mv') {
    const { sources, targets, ifFolder: editsIfFolder } = transferOf(args);
    return program === 'cp'
      ? { reads: sources, edits: targets, editsIfFolder }
      : { reads: [], edits: targets, editsIfFolder, removes: sources };
  }
  if (!READS_AFTER_PATTERN.has(program)) return { reads: [], edits: [] };

  const has = (option: RegExp): boolean => args.some(({ value }) => option.test(value));
  const patternInOption = has(/^(-[a-zA-Z]*f|-[a-zA-Z]*e.|--(file|regexp|expression)=)/);
  const [pattern] = afterOptions(args, /grep|rg/.test(program) ? PATTERN_VALUED : '');
  const files = patternInOption ? operands : operands.filter((word) => word !== pattern);
  return { reads: files, edits: program === 'sed' && has(/^(-[a-zA-Z]*i|--in-place)/) ? files : [] };
}

// Where `cp` and `mv` take files from, and where they put them.

interface Transfer {
  sources: ShellWord[];
  targets: ShellWord[];
  /** In `cp a b`, `b/a`: only the disk knows whether `b` is a folder. */
  ifFolder: ShellWord[];
}

const FOLDER_OPTION = /^(-[a-zA-Z]*?t|--t[a-z-]*=?)/;
const NO_FOLDER_OPTION = /^(-[a-zA-Z]*T|--no-t[a-z-]*)$/;

function transferOf(args: readonly ShellWord[]): Transfer {
  const operands = operandsOf(args);
  const options = args.filter((word) => !operands.includes(word));
  const named = folderInOption(args, options);
  const target = named ?? operands.at(-1);
  if (!target) return { sources: [], targets: [], ifFolder: [] };

  const sources = operands.filter((word) => word !== target);
  const arrivals = sources.map((file) => inside(target, file));
  if (named || sources.length > 1 || /(^|\/)\.{0,2}$/.test(target.value))
    return { sources, targets: [target, ...arrivals], ifFolder: [] };
  const isNoFolder = options.some(({ value }) => NO_FOLDER_OPTION.test(value));
  return { sources, targets: [target], ifFolder: isNoFolder ? [] : arrivals };
}

/** The value of `-t` or `--target-directory`, joined to the option or after it. */
function folderInOption(args: readonly ShellWord[], options: ShellWord[]): ShellWord | undefined {
  const option = options.find(({ value }) => FOLDER_OPTION.test(value));
  if (!option) return undefined;
  const value = option.value.replace(FOLDER_OPTION, '');
  return value ? { ...option, source: value, value } : args[args.indexOf(option) + 1];
}

function inside(folder: ShellWord, file: ShellWord): ShellWord {
  const name = `/${posix.basename(file.value)}`;
  const { certainty } = isExact(folder) || file.certainty === 'unknown' ? file : folder;
  return { ...folder, source: posix.normalize(folder.source + name), value: folder.value + name, certainty };
}
