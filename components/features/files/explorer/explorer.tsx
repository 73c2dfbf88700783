import {
  ChevronsDownUp,
  Copy,
  Download,
  FilePlus2,
  FileUp,
  FolderPlus,
  FolderUp,
  Pencil,
  Trash2,
  Upload,
} from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { useCommands } from '@/components/platform/commands';
import { activeTab } from '@/components/platform/workspace/tab';
import { useCalled } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { download } from '@/components/platform/workspace/workspace-files';
import { parentOf } from '@/components/platform/workspace/workspace-paths';
import { IconButton } from '@/components/ui/button';
import { copyText } from '@/components/ui/copy-button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { ContextMenu, Menu, type MenuItem } from '@/components/ui/menu';
import { toastError } from '@/components/ui/toast';
import { ViewFrame } from '@/components/ui/view-frame';
import { FileTree, NoFiles } from './file-tree';
import { type Entry, type NewEntry, rowsOf, type TreeCommand } from './rows';
import { DropZone, pickLocal, UploadStatus, useUpload } from './uploads';
import { entryChanges, useFolders } from './use-folders';

export function Explorer(): ReactNode {
  const workspace = useWorkspace();
  const { sessionId, files, storage, editor, layout, readOnly, openFile } = workspace;
  const folders = useFolders(sessionId, files, storage);
  const changes = entryChanges(files, folders, editor);
  const tree = useRef<HTMLDivElement>(null);
  const [selected, setSelected] = useState<string>();
  const [adding, setAdding] = useState<NewEntry>();
  const [renaming, setRenaming] = useState<Entry>();
  const [deleting, setDeleting] = useState<Entry>();
  const { listings, expand } = folders;
  const rows = useMemo(() => rowsOf(listings, adding), [listings, adding]);
  const current = rows.filter((row) => row.type === 'entry').find((row) => row.key === selected)?.entry;

  const folder = current?.kind === 'folder' ? current.path : parentOf(current?.path ?? '');
  const upload = useUpload(files, (target) => {
    expand(target);
    void folders.refresh([target]);
    void editor.refresh([target]);
  });
  useCalled('files', () => adding ?? tree.current?.focus());

  // The tree follows the editor, but not from under a name that is being typed.
  const shownPath = useStore(editor.store, (state) => activeTab(state)?.path);
  useEffect(() => {
    if (shownPath === undefined || tree.current?.querySelector('input')) return;
    expand(parentOf(shownPath));
    // oxlint-disable-next-line react/set-state-in-effect -- the editor's store is an outside system
    setSelected(shownPath);
  }, [shownPath, expand]);

  const run = ({ action, entry }: TreeCommand): void => {
    setSelected(entry.path);
    if (action === 'expand') expand(entry.path);
    if (action === 'collapse') folders.collapse(entry.path);
    if (action === 'preview') openFile(entry.path, { preview: true });
    if (action === 'open') openFile(entry.path, { focus: true });
    if (action === 'rename' && !readOnly) setRenaming(entry);
    if (action === 'delete' && !readOnly) setDeleting(entry);
  };
  const add = (kind: NewEntry['kind']): void => {
    expand(folder);
    setAdding({ folder, kind });
  };
  const named = async (name: string | null): Promise<void> => {
    setAdding(undefined);
    setRenaming(undefined);
    if (tree.current?.contains(document.activeElement)) tree.current.focus();
    if (name === null) return;
    if (renaming) return setSelected(await changes.rename(renaming, name));
    if (!adding) return;
    const path = await changes.create(adding, name);
    setSelected(path);
    if (adding.kind === 'file') openFile(path, { focus: true });
  };

  const additions: MenuItem[] = [
    { label: 'New file', icon: FilePlus2, onSelect: () => add('file') },
    { label: 'New folder', icon: FolderPlus, onSelect: () => add('folder') },
  ];
  const uploads: MenuItem[] = [
    { label: 'Upload files', icon: FileUp, onSelect: () => upload.start(folder, pickLocal('files')) },
    { label: 'Upload a folder', icon: FolderUp, onSelect: () => upload.start(folder, pickLocal('folder')) },
  ];
  useCommands(() =>
    (readOnly ? [] : [...additions, ...uploads]).map((item) => ({
      ...item,
      onSelect() {
        layout.show({ id: 'files', place: 'side' });
        item.onSelect();
      },
    })),
  );
  const alterations = (entry: Entry): MenuItem[] => [
    { label: 'Rename', icon: Pencil, shortcut: 'F2', onSelect: () => setRenaming(entry) },
    { label: 'Delete', icon: Trash2, shortcut: 'Del', danger: true, onSelect: () => setDeleting(entry) },
  ];
  const menu: MenuItem[] = [
    ...(readOnly ? [] : [...additions, ...uploads]),
    ...(current?.kind === 'file'
      ? [{ label: 'Download', icon: Download, onSelect: () => download(files, current.path) }]
      : []),
    { label: 'Copy path', icon: Copy, onSelect: () => void copyText(current?.path ?? '.') },
    ...(current && !readOnly ? alterations(current) : []),
  ];
  const root = listings.get('');

  const actions = (
    <>
      {!readOnly &&
        additions.map(({ label, icon, onSelect }) => (
          <IconButton
            key={label}
            size="sm"
            label={label}
            icon={icon}
            disabled={!root?.data}
            onClick={onSelect}
          />
        ))}
      {!readOnly && (
        <Menu items={uploads}>
          <IconButton size="sm" label="Upload" icon={Upload} disabled={!root?.data} />
        </Menu>
      )}
      <IconButton
        size="sm"
        label="Collapse folders"
        icon={ChevronsDownUp}
        onClick={() => folders.collapse('')}
      />
    </>
  );

  return (
    <ViewFrame name="Explorer" title="Files" actions={actions}>
      <UploadStatus upload={upload} />
      <DropZone folder={readOnly ? undefined : folder} onDrop={upload.start}>
        {root?.data && rows.length > 0 ? (
          <ContextMenu items={menu}>
            <FileTree
              ref={tree}
              rows={rows}
              selected={selected}
              renaming={renaming?.path}
              onCommand={run}
              onDeselect={() => setSelected(undefined)}
              onNamed={(name) => named(name).catch(toastError)}
            />
          </ContextMenu>
        ) : (
          <NoFiles empty={Boolean(root?.data)} error={root?.error} onRetry={() => folders.refresh([''])} />
        )}
      </DropZone>
      {deleting && (
        <ConfirmDialog
          title={`Delete ${deleting.name}?`}
          description={
            deleting.kind === 'folder' && !deleting.link
              ? `${deleting.path} and everything in it will be deleted. This cannot be undone.`
              : `${deleting.path} will be deleted. This cannot be undone.`
          }
          action="Delete"
          onConfirm={() => changes.remove(deleting)}
          onClose={() => setDeleting(undefined)}
        />
      )}
    </ViewFrame>
  );
}
