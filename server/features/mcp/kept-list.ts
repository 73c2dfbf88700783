import { isDeepStrictEqual } from 'node:util';
import type { McpToolList } from '@/lib/protocol/mcp';
import type { Database } from '@/server/db/database';
import { deleteToolList, findToolList, saveToolList, type ToolListKey } from './queries';

/**
 * The tools that a session has of one server. They stay as they were first known, also across restarts, because
 * other tools would reset the history. A newer list waits until that is wanted, or happens anyway.
 */
export class KeptList {
  current?: McpToolList;
  #newer?: McpToolList;
  readonly #ofProject: ToolListKey;

  constructor(
    private readonly database: Database,
    private readonly key: Required<ToolListKey>,
    private readonly changed: () => void,
  ) {
    this.#ofProject = { ...key, sessionId: undefined };
    this.current = findToolList(database, key);
    if (this.current) return;
    this.#newer = findToolList(database, this.#ofProject);
    this.adoptNewer();
  }

  get outdated(): boolean {
    return this.#newer !== undefined;
  }

  /**
   * `untouched` says that nobody in the session can have altered the server. Only then do other sessions get the
   * list, since its descriptions would carry one agent's words into their requests. Otherwise they ask anew.
   */
  offer(list: McpToolList, untouched: boolean): void {
    if (!isDeepStrictEqual(findToolList(this.database, this.#ofProject), list)) {
      if (untouched) saveToolList(this.database, this.#ofProject, list);
      else deleteToolList(this.database, this.#ofProject);
    }
    this.#newer = isDeepStrictEqual(this.current, list) ? undefined : list;
    if (!this.current) this.adoptNewer();
    this.changed();
  }

  adoptNewer(): void {
    if (!this.#newer) return;
    saveToolList(this.database, this.key, this.#newer);
    this.current = this.#newer;
    this.#newer = undefined;
    this.changed();
  }
}
