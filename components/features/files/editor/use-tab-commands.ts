import { Copy, Download, Eye, Save, SaveAll, X } from 'lucide-react';
import { type Command, useCommands } from '@/components/platform/commands';
import { download } from '@/components/platform/download';
import { isDirty } from '@/components/platform/workspace/document';
import { activeTab, canFlip, type Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { copyText } from '@/components/ui/copy-button';

type Handlers = { onClose: (tab: Tab) => void; onConflict: (tab: Tab) => void };

export function useTabCommands({ onClose, onConflict }: Handlers): void {
  const { editor, files } = useWorkspace();
  useCommands((): Command[] => {
    const state = editor.store.getState();
    const tab = activeTab(state);
    // Offered even with no file open, so that its keys never save the web page.
    const save: Command = {
      label: 'Save file',
      icon: Save,
      keys: 'Mod+S',
      onSelect: () => tab && (tab.document?.theirs ? onConflict(tab) : void editor.save(tab.id)),
    };
    if (!tab) return [save];
    const saveAll = (): void => state.tabs.forEach(({ id }) => void editor.save(id));
    const closeSaved = (): void => state.tabs.filter(({ document }) => !isDirty(document)).forEach(onClose);
    const flip = {
      label: tab.rendered ? 'Show the source' : 'Show it rendered',
      icon: Eye,
      onSelect: () => editor.flip(tab.id),
    };
    return [
      save,
      { label: 'Save all files', icon: SaveAll, onSelect: saveAll },
      ...(canFlip(tab) ? [flip] : []),
      { label: 'Download file', icon: Download, onSelect: () => download(files, tab.path) },
      { label: 'Copy path of file', icon: Copy, onSelect: () => void copyText(tab.path) },
      { label: 'Close file', icon: X, onSelect: () => onClose(tab) },
      { label: 'Close saved files', icon: X, onSelect: closeSaved },
    ];
  });
}
