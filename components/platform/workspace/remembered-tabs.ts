// Tabs and unsaved text outlive the page. Each file's draft has a key of its own, and is written only when it changes.
import { z } from 'zod';
import type { WorkspaceStorage } from '@/components/platform/browser-storage';
import { activeTab, type Document, type EditorState, isDirty, type Tab } from './tab';

const TABS = 'tabs';
const DRAFT = 'draft:';

const storedTabs = z.object({
  tabs: z.array(z.object({ path: z.string(), preview: z.boolean(), rendered: z.boolean().optional() })),
  recent: z.array(z.string()).optional(),
  active: z.string().optional(),
});
const storedDraft = z.object({ text: z.string(), hash: z.string() });

export function restoreTabs(storage: WorkspaceStorage): EditorState {
  const stored = storage.read(TABS, storedTabs) ?? { tabs: [] };
  const drafted = storage.drafts
    .keys()
    .flatMap((key) => (key.startsWith(DRAFT) ? key.slice(DRAFT.length) : []));
  const paths = new Set([...stored.tabs.map((tab) => tab.path), ...drafted]);
  const tabs = [...paths].map((path, index): Tab => {
    const draft = storage.drafts.read(DRAFT + path, storedDraft);
    const { preview = false, rendered } = stored.tabs.find((tab) => tab.path === path) ?? {};
    return {
      id: index + 1,
      path,
      preview: preview && !draft,
      rendered,
      document: draft && { text: draft.text, base: { hash: draft.hash } },
    };
  });
  return {
    tabs,
    recent: stored.recent,
    activeId: (tabs.find((tab) => tab.path === stored.active) ?? tabs[0])?.id,
  };
}

function draftsIn({ tabs }: EditorState): Map<string, Document> {
  return new Map(
    tabs.flatMap(({ path, document }) => (document && isDirty(document) ? [[path, document]] : [])),
  );
}

/** Stores what differs between two states, and says whether every draft was kept. */
export function rememberTabs(storage: WorkspaceStorage, state: EditorState, before: EditorState): boolean {
  const drafts = draftsIn(state);
  const earlier = draftsIn(before);
  for (const path of earlier.keys()) if (!drafts.has(path)) storage.drafts.write(DRAFT + path, undefined);

  let kept = true;
  for (const [path, { text, base }] of drafts) {
    const old = earlier.get(path);
    if (old?.text === text && old.base.hash === base.hash) continue;
    if (!storage.drafts.write(DRAFT + path, { text, hash: base.hash })) kept = false;
  }
  const tabs = state.tabs.map(({ path, preview, rendered }) => ({ path, preview, rendered }));
  storage.write(TABS, { tabs, recent: state.recent, active: activeTab(state)?.path });
  return kept;
}
