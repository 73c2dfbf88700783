import type { ReactNode } from 'react';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import type { Tab } from '@/components/platform/workspace/tab';
import { nameOf } from '@/components/platform/workspace/workspace-paths';
import { Button } from '@/components/ui/button';
import { Dialog, DialogActions } from '@/components/ui/dialog';

type Props = { editor: OpenFiles; tab: Tab; onClose: () => void };

export function UnsavedDialog({ editor, tab, onClose }: Props): ReactNode {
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
