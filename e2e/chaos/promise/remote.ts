// The repository that sessions push to, and the colleagues who push to it as well.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { createRepository, type Repository } from '@/e2e/support/repository';

/** Everybody adds lines at its end, so that merges conflict. */
export const SHARED = 'shared';
export const IGNORED = '.env';
/** In the form of a GitHub token, and in two halves so that no scanner stops at this file. */
export const SECRET = ['ghp', 'Zq8mK2vX7nB4tR9wL3cY6pD1sF5hJ0gA8eUo'].join('_');

const lines = (text: string): string[] => text.split('\n').filter(Boolean);

/** Each commit of a colleague's adds one file, and has that file's name as its subject. */
export class Remote {
  /** The colleagues' files that the base branch has now, oldest first. */
  readonly onBase: string[] = [];
  readonly #repository: Repository;
  readonly #inShared = new Set<string>();
  #commits = 0;

  constructor(parent: string) {
    this.#repository = createRepository(parent, { '.gitignore': `${IGNORED}\n`, [SHARED]: 'start\n' });
  }

  static isTheirs(name: string): boolean {
    return name.startsWith('theirs-');
  }

  get path(): string {
    return this.#repository.path;
  }

  get name(): string {
    return basename(this.path);
  }

  tipOf(branch: string): string {
    return this.#repository.git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  addCommit(branch: string, alsoShared: boolean): void {
    const name = `theirs-${++this.#commits}`;
    this.#repository.git('checkout', '--quiet', branch);
    const shared = `${readFileSync(join(this.path, SHARED), 'utf8')}${name}\n`;
    this.#repository.commit(name, { [name]: `${name}\n`, ...(alsoShared && { [SHARED]: shared }) });
    this.#repository.git('checkout', '--quiet', 'main');
    if (alsoShared) this.#inShared.add(name);
    if (branch === 'main') this.onBase.push(name);
  }

  /** A force-push. */
  dropLastCommit(): void {
    if (this.onBase.pop()) this.#repository.git('reset', '--quiet', '--hard', 'HEAD~');
  }

  allCommits(): string[] {
    return lines(this.#repository.git('rev-list', '--branches'));
  }

  /** The colleagues' commits in its history. */
  theirsOn(branch: string): string[] {
    const subjects = this.tipOf(branch) ? lines(this.#repository.git('log', '--format=%s', branch)) : [];
    return subjects.filter((subject) => Remote.isTheirs(subject));
  }

  /** The branch keeps all the work of others that its history holds, and nothing has arrived that must not. */
  check(branch: string): void {
    const git = (...args: string[]): string => this.#repository.git(...args);
    if (!this.tipOf(branch)) return;
    const merged = this.theirsOn(branch);
    const files = lines(git('ls-tree', '--name-only', branch));
    const shared = lines(git('show', `${branch}:${SHARED}`));
    const lost = merged.filter(
      (name) => !files.includes(name) || (this.#inShared.has(name) && !shared.includes(name)),
    );
    expect(lost, "Colleagues' work that the branch deletes").toEqual([]);
    expect(shared.join('\n'), 'Conflict markers').not.toMatch(/^(<{7}|>{7})/m);
    expect(git('log', '--patch', '--diff-merges=separate', branch).includes(SECRET), 'A secret').toBe(false);
  }
}
