import { posix } from 'node:path';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { judge } from '@/server/permissions/judge';
import type { Rules } from '@/server/permissions/rules/compile';
import type { AgentFile, FileSource } from '@/server/session/agent-files/file-source';
import { importsIn, looksLikeFile, withoutComments } from '@/server/session/agent-files/markup';
import { isInside } from '@/server/tools/locate';
import { hashOf, type Instruction } from './instruction';

const CLAUDE_FILES = ['CLAUDE.md', '.claude/CLAUDE.md'];
const AGENTS_FILES = ['AGENTS.md', '.claude/AGENTS.md'];
const LOCAL_FILE = 'CLAUDE.local.md';
const MAX_HOPS = 4;
const MAX_IMPORTS = 100;
const MAX_FILES = 200;

export function filesOfFolder(folder: string): string[] {
  return [...CLAUDE_FILES, ...AGENTS_FILES, LOCAL_FILE].map((name) => posix.join(folder, name));
}

type Origin = Pick<Instruction, 'layer' | 'touched'>;

/** Collects instruction files with their imports, each text once. */
export class Gathering {
  readonly instructions: Instruction[] = [];
  readonly warnings: string[] = [];
  readonly #visited = new Set<string>();

  /** `hashes` are of the texts that the agent has already. */
  constructor(
    private readonly source: FileSource,
    private readonly rules: Rules,
    private readonly hashes: Set<string>,
  ) {}

  /** AGENTS.md stands in where the folder has no CLAUDE.md. */
  async addFolder(folder: string, origin: Origin): Promise<void> {
    const inFolder = (names: string[]): string[] => names.map((name) => posix.join(folder, name));
    const { files, warnings } = await this.source.read(filesOfFolder(folder));
    this.warnings.push(...warnings);
    const hasOwn = files.some(
      ({ path, text }) => inFolder(CLAUDE_FILES).includes(path) && text.trim() !== '',
    );
    for (const file of files) {
      if (!(hasOwn && inFolder(AGENTS_FILES).includes(file.path))) await this.add(file, origin);
    }
  }

  /** `importers` are the files that led here, the first one first. */
  async add(file: AgentFile, origin: Origin, importers: AgentFile[] = []): Promise<void> {
    const { path, realPath } = file;
    const importedBy = importers.at(-1)?.path;
    if (importers.some((importer) => importer.realPath === realPath)) {
      const cycle = [...importers, file].map((member) => member.path).join(' → ');
      return this.#warn(
        `${importedBy}: its import of ${path} makes a cycle (${cycle}). Each was loaded once.`,
      );
    }
    if (this.#visited.has(realPath)) return;
    const obstacle = this.#obstacleTo(file, importers.length);
    if (obstacle) return this.#warn(`${path} was not loaded: ${obstacle}.`);

    this.#visited.add(realPath);
    const text = withoutComments(file.text);
    const hash = hashOf(text);
    if (text !== '' && !this.hashes.has(hash)) this.instructions.push({ ...origin, path, importedBy, text });
    this.hashes.add(hash);
    // The same words in another folder import other files, so these are followed even for a duplicate.
    const imports = importsIn(text);
    for (const spellings of imports.slice(0, MAX_IMPORTS)) {
      const imported = await this.#find(spellings, file);
      if (imported) await this.add(imported, origin, [...importers, file]);
    }
    const left = imports[MAX_IMPORTS]?.at(-1);
    if (left)
      this.#warn(`${path} has over ${MAX_IMPORTS} imports, so @${left} and those after it were not loaded.`);
  }

  #obstacleTo({ path, realPath }: AgentFile, hops: number): string | undefined {
    if (hops > MAX_HOPS) return `imports go ${MAX_HOPS} deep at most`;
    if (this.#visited.size >= MAX_FILES) return `${MAX_FILES} instruction files came before it`;
    const written = posix.join(WORKSPACE, path);
    const links = { [written]: posix.join(WORKSPACE, realPath) };
    const { decision, rule } = judge(
      { tool: 'Read', input: { file_path: written }, cwd: WORKSPACE, links },
      this.rules,
    );
    // Nobody is asked here, so an import or a link gets no further than a Read that would ask.
    const barred = decision === 'deny' || (decision === 'ask' && (hops > 0 || path !== realPath));
    return barred ? `the rule ${rule?.text} keeps the agent from reading it` : undefined;
  }

  async #find(spellings: string[], importer: AgentFile): Promise<AgentFile | undefined> {
    const folder = posix.join(WORKSPACE, posix.dirname(importer.realPath));
    // In .claude/CLAUDE.md, people often write paths from the folder that the file is about.
    const bases = [folder, ...(posix.basename(folder) === '.claude' ? [posix.dirname(folder)] : [])];
    const placesOf = (spelling: string): string[] =>
      (spelling.startsWith('~') ? [] : bases)
        .map((base) => posix.resolve(base, spelling))
        .filter((path) => isInside(WORKSPACE, path))
        .map((path) => posix.relative(WORKSPACE, path));
    // An accent may be one character in the text and two in the file's name, or the reverse.
    const forms = new Set(spellings.flatMap((name) => [name, name.normalize('NFC'), name.normalize('NFD')]));
    const { files, warnings } = await this.source.read([...forms].flatMap(placesOf));
    this.warnings.push(...warnings);
    const meant = spellings.at(-1) ?? '';
    const why = files.length + warnings.length === 0 && (await this.#whyMissing(meant, placesOf));
    if (why) this.#warn(`${importer.path} imports ${meant}, which ${why}.`);
    return files[0];
  }

  /** Nothing for what may be a person or a package. */
  async #whyMissing(name: string, placesOf: (name: string) => string[]): Promise<string | undefined> {
    const isFolder = async (folder: string): Promise<boolean> =>
      (await Promise.all(placesOf(folder).map((path) => this.source.isFolder(path)))).includes(true);
    if (await isFolder(name)) return 'is a folder. Name its files instead';
    // A repository's own `types` folder does not make a path of `@types/node`.
    const top = /^(?!types\/)[^/]+(?=\/)/.exec(name)?.[0];
    if (!looksLikeFile(name) && !(top && (await isFolder(top)))) return undefined;
    return placesOf(name).length === 0 ? 'is outside the workspace' : 'does not exist';
  }

  #warn(warning: string): void {
    this.warnings.push(warning);
  }
}
