import { Code, Download, Eye } from 'lucide-react';
import type { ReactNode } from 'react';
import { download } from '@/components/platform/download';
import { isDirty } from '@/components/platform/workspace/document';
import { canFlip, type Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Button, IconButton } from '@/components/ui/button';

/** The line under the tabs: where the file is, how it is stored, and what can be done with it. */
export function TabBar({ tab, children }: { tab: Tab; children: ReactNode }): ReactNode {
  const { editor, files, readOnly } = useWorkspace();
  const { document } = tab;
  return (
    <div className="flex h-7 shrink-0 items-center gap-3 pr-1.5 pl-3 text-xs text-muted">
      <span className="flex-1 truncate">{tab.path.replaceAll('/', ' › ')}</span>
      {children}
      {readOnly && <span>Read-only</span>}
      <span className="uppercase">{document?.encoding}</span>
      <div className="flex items-center gap-0.5">
        {!readOnly && (isDirty(document) || document?.deleted) && !document?.theirs && (
          <Button
            size="sm"
            variant="ghost"
            className="text-accent!"
            busy={tab.saving}
            onClick={() => editor.save(tab.id)}
          >
            Save
          </Button>
        )}
        {canFlip(tab) && (
          <Button
            size="sm"
            variant="ghost"
            icon={tab.rendered ? Code : Eye}
            onClick={() => editor.flip(tab.id)}
          >
            {tab.rendered ? 'Source' : 'Rendered'}
          </Button>
        )}
        <IconButton size="sm" label="Download" icon={Download} onClick={() => download(files, tab.path)} />
      </div>
    </div>
  );
}
