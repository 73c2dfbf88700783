import { Download, FileLock2, FileQuestion, FileWarning } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasStatus } from '@/components/platform/api';
import { isDirty, type Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { download } from '@/components/platform/workspace/workspace-files';
import { nameOf } from '@/components/platform/workspace/workspace-paths';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { EmptyState, ErrorState } from '@/components/ui/empty-state';
import { Loading } from '@/components/ui/spinner';

type BannerProps = { tab: Tab; comparing: boolean; onCompare: () => void };

/** Says how a tab has parted from the disk, and offers the ways out. */
export function TabBanner({ tab, comparing, onCompare }: BannerProps): ReactNode {
  const { editor } = useWorkspace();
  const name = nameOf(tab.path);
  if (tab.document?.theirs) {
    const actions = (
      <>
        <Button size="sm" onClick={onCompare}>
          {comparing ? 'Back to editing' : 'Compare'}
        </Button>
        <Button size="sm" title="Save your text over the file" onClick={() => editor.keepMine(tab.id)}>
          Keep mine
        </Button>
        <Button
          size="sm"
          title="Load the file; Undo brings your text back"
          onClick={() => editor.takeTheirs(tab.id)}
        >
          Take theirs
        </Button>
      </>
    );
    return (
      <Banner flush tone="warning" actions={actions}>
        {comparing
          ? 'Theirs is in red, yours in green.'
          : `${name} changed on disk. Your unsaved text is still here.`}
      </Banner>
    );
  }
  if (tab.saveError && (isDirty(tab.document) || tab.document?.deleted)) {
    return (
      <Banner flush tone="danger">
        Not saved. {tab.saveError.message}
      </Banner>
    );
  }
  return (
    tab.document?.deleted && (
      <Banner flush tone="warning">
        {name} was deleted or moved. Saving creates it again.
      </Banner>
    )
  );
}

export function DownloadButton({ path }: { path: string }): ReactNode {
  const { files } = useWorkspace();
  return (
    <Button icon={Download} onClick={() => download(files, path)}>
      Download
    </Button>
  );
}

const refusals = [
  { status: 404, icon: FileQuestion, title: 'This file is not there' },
  { status: 413, icon: FileWarning, title: 'This file is too large to open' },
  { status: 415, icon: FileLock2, title: 'This file is not text' },
];

/** Stands in for a tab's text while there is none. */
export function TabPlaceholder({ tab }: { tab: Tab }): ReactNode {
  const { editor } = useWorkspace();
  const error = tab.loadError;
  if (!error) return <Loading label="Opening…" />;
  const missing = hasStatus(error, 404);
  // The listing has this character where a name's bytes are not UTF-8.
  if (missing && tab.path.includes('\ufffd')) {
    return (
      <EmptyState icon={FileQuestion} title="This file's name is not valid UTF-8">
        It opens once it has been renamed, which the agent or a shell can do.
      </EmptyState>
    );
  }
  const refusal = refusals.find(({ status }) => hasStatus(error, status));
  return refusal ? (
    <EmptyState
      icon={refusal.icon}
      title={refusal.title}
      action={!missing && <DownloadButton path={tab.path} />}
    >
      {error.message}
    </EmptyState>
  ) : (
    <ErrorState
      title="This file could not be opened"
      error={error}
      onRetry={() => editor.refresh([tab.path])}
    />
  );
}

export function UnsavedDialog({ tab, onClose }: { tab: Tab; onClose: () => void }): ReactNode {
  const { editor } = useWorkspace();
  const discard = (): void => {
    editor.close(tab.id);
    onClose();
  };
  const save = async (): Promise<void> => {
    if (await editor.save(tab.id)) editor.close(tab.id);
    else void editor.open(tab.path);
    onClose();
  };
  return (
    <Dialog
      title={`Save ${nameOf(tab.path)}?`}
      description="Your changes are lost if you close it unsaved."
      onClose={onClose}
    >
      <DialogActions>
        <Button onClick={onClose}>Cancel</Button>
        <Button onClick={discard}>Don't save</Button>
        <Button variant="primary" busy={tab.saving} onClick={save}>
          Save
        </Button>
      </DialogActions>
    </Dialog>
  );
}
