import pLimit, { type LimitFunction } from 'p-limit';
import { createStore, type StoreApi } from 'zustand/vanilla';
import { hasStatus } from '@/components/platform/api';
import type { Selection } from '@/lib/protocol/attachments';
import { messageOf } from '@/lib/protocol/errors';
import {
  type Document,
  documentOf,
  type EditorState,
  isDirty,
  reconcile,
  renderingOf,
  type Reveal,
  type Tab,
} from './tab';
import { TypeAhead } from './type-ahead';
import type { WorkspaceFiles } from './workspace-files';
import { afterMove, isWithin } from './workspace-paths';

type Disk = Pick<WorkspaceFiles, 'read' | 'save'>;
type OpenOptions = Omit<Reveal, 'tabId'> & { preview?: boolean; rendered?: boolean };

const MAX_RECENT = 20;

const asError = (error: unknown): Error => (error instanceof Error ? error : new Error(messageOf(error)));

/**
 * The editor's tabs and their text, with no knowledge of Monaco. A tab's reads and saves run one at a time, and
 * each answer is judged against the text as it is when the answer arrives, so no order of events loses typing.
 */
export class OpenFiles {
  readonly store: StoreApi<EditorState>;
  readonly selection = createStore<{ selection?: Selection }>(() => ({}));
  readonly typeAhead = new TypeAhead();
  readonly #disk: Disk;
  readonly #queues = new Map<number, LimitFunction>();
  readonly #readsWaiting = new Set<number>();
  #lastId: number;

  constructor(disk: Disk, initial: EditorState = { tabs: [] }) {
    this.#disk = disk;
    this.store = createStore(() => initial);
    this.#lastId = Math.max(0, ...initial.tabs.map((tab) => tab.id));
  }

  open(path: string, { preview = false, rendered, ...reveal }: OpenOptions = {}): Promise<void> {
    const { tabs, recent = [] } = this.store.getState();
    const known = tabs.find((tab) => tab.path === path);
    const tab: Tab = known
      ? { ...known, preview: known.preview && preview }
      : { id: ++this.#lastId, path, preview, rendered: renderingOf(path) === 'svg' };
    // A line can be shown only in the source.
    tab.rendered = reveal.line === undefined && (rendered ?? tab.rendered);
    const typed =
      (reveal.focus || this.typeAhead.awaited === path) && !tab.rendered && renderingOf(path) !== 'image';
    this.typeAhead.holdFor(typed ? path : undefined);
    const replaced = known ?? tabs.find((other) => preview && other.preview);
    this.store.setState({
      tabs: replaced ? tabs.map((other) => (other === replaced ? tab : other)) : [...tabs, tab],
      activeId: tab.id,
      reveal: { tabId: tab.id, ...reveal },
      recent: [...new Set([path, ...recent])].slice(0, MAX_RECENT),
    });
    return this.#refresh(tab.id);
  }

  close(id: number): void {
    this.typeAhead.take(this.#tab(id)?.path ?? '');
    this.store.setState(({ tabs, activeId }) => {
      const index = tabs.findIndex((tab) => tab.id === id);
      const neighbour = tabs[index + 1] ?? tabs[index - 1];
      return {
        tabs: tabs.filter((tab) => tab.id !== id),
        activeId: activeId === id ? neighbour?.id : activeId,
      };
    });
  }

  /** Between a file's source and its rendering. */
  flip(id: number): void {
    const tab = this.#tab(id);
    if (tab) void this.open(tab.path, { rendered: !tab.rendered, focus: true });
  }

  type(id: number, text: string): void {
    this.#update(id, ({ document }) => ({ preview: false, document: document && { ...document, text } }));
  }

  /** Reads again every open file at or below these paths. */
  async refresh(paths: readonly string[] = ['']): Promise<void> {
    const touched = this.store
      .getState()
      .tabs.filter((tab) => paths.some((path) => isWithin(tab.path, path)));
    await Promise.all(touched.map((tab) => this.#refresh(tab.id)));
  }

  /** Resolves to whether the tab is left with nothing unsaved. */
  async save(id: number): Promise<boolean> {
    await this.#enqueue(id, () => this.#write(id));
    return !isDirty(this.#tab(id)?.document);
  }

  /** Saves over the version that the person was shown, and no later one. */
  keepMine(id: number): Promise<boolean> {
    this.#edit(id, (mine) => (mine.theirs ? { ...documentOf(mine.theirs), text: mine.text } : mine));
    return this.save(id);
  }

  takeTheirs(id: number): void {
    this.#edit(id, (mine) => (mine.theirs ? documentOf(mine.theirs) : mine));
  }

  moved(from: string, to: string): Promise<void> {
    this.store.setState(({ tabs, recent }) => ({
      recent: [...new Set(recent?.map((path) => afterMove(path, from, to)))],
      tabs: tabs.map((tab) => {
        const path = afterMove(tab.path, from, to);
        // The tab of a deleted file may still hold that name, and its typing.
        return tabs.some((other) => other.path === path) ? tab : { ...tab, path };
      }),
    }));
    return this.refresh([from, to]);
  }

  removed(path: string): Promise<void> {
    for (const tab of this.store.getState().tabs) {
      if (isWithin(tab.path, path) && !isDirty(tab.document)) this.close(tab.id);
    }
    this.#forget(path);
    return this.refresh([path]);
  }

  #forget(gone: string): void {
    this.store.setState(({ recent }) => ({ recent: recent?.filter((path) => !isWithin(path, gone)) }));
  }

  /** However many changes arrive during one read, one more read follows. */
  async #refresh(id: number): Promise<void> {
    if (this.#readsWaiting.has(id)) return this.#enqueue(id, async () => {});
    this.#readsWaiting.add(id);
    return this.#enqueue(id, () => {
      this.#readsWaiting.delete(id);
      return this.#read(id);
    });
  }

  async #read(id: number): Promise<void> {
    const path = this.#tab(id)?.path;
    if (path === undefined) return;
    try {
      const disk = await this.#disk.read(path);
      this.#update(id, ({ document }) => ({ document: reconcile(document, disk), loadError: undefined }));
    } catch (error) {
      if (hasStatus(error, 404)) this.#forget(path);
      this.#update(id, (tab) => (tab.path === path ? afterFailedRead(tab, asError(error)) : {}));
      if (!this.#tab(id)?.document) this.typeAhead.take(path);
    }
  }

  async #write(id: number): Promise<void> {
    const { path, document } = this.#tab(id) ?? {};
    if (path === undefined || !document || !(isDirty(document) || document.deleted)) return;
    const { text, base, deleted } = document;
    this.#update(id, () => ({ saving: true, saveError: undefined }));
    try {
      const hash = await this.#disk.save(path, text, deleted ? null : base.hash);
      this.#edit(id, (now) => ({ text: now.text, encoding: now.encoding, base: { hash, text } }));
    } catch (error) {
      if (hasStatus(error, 404, 412)) await this.#read(id);
      const after = this.#tab(id)?.document;
      const explained = after?.theirs || (after?.deleted && !deleted) || (!isDirty(after) && !after?.deleted);
      if (!explained) this.#update(id, () => ({ saveError: asError(error) }));
    }
    this.#update(id, () => ({ saving: false }));
  }

  #enqueue(id: number, work: () => Promise<void>): Promise<void> {
    const queue = this.#queues.get(id) ?? pLimit(1);
    this.#queues.set(id, queue);
    return queue(work);
  }

  #tab(id: number): Tab | undefined {
    return this.store.getState().tabs.find((tab) => tab.id === id);
  }

  #update(id: number, change: (tab: Tab) => Partial<Tab>): void {
    this.store.setState(({ tabs }) => ({
      tabs: tabs.map((tab) => (tab.id === id ? { ...tab, ...change(tab) } : tab)),
    }));
  }

  #edit(id: number, change: (document: Document) => Document): void {
    this.#update(id, ({ document }) => ({ document: document && change(document) }));
  }
}

function afterFailedRead({ document }: Tab, error: Error): Partial<Tab> {
  if (!document) return { loadError: error };
  if (hasStatus(error, 404)) return { document: { ...document, deleted: true, theirs: undefined } };
  if (hasStatus(error, 413, 415) && !isDirty(document)) return { document: undefined, loadError: error };
  // A passing fault: the text stays, and the next change or reconnection reads the file again.
  return {};
}

/** The lines that go with the next message. Emptying it leaves the editor as it is. */
export type SelectionStore = OpenFiles['selection'];
