import type { ReactNode } from 'react';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import type { Upload } from './use-upload';

const LISTED = 5;

function Listed({ lines }: { lines: string[] }): ReactNode {
  return (
    <ul className="wrap-anywhere">
      {lines.slice(0, LISTED).map((line, index) => (
        <li key={index}>{line}</li>
      ))}
      {lines.length > LISTED && <li>and {lines.length - LISTED} more</li>}
    </ul>
  );
}

export function UploadStatus({ upload }: { upload: Upload }): ReactNode {
  const { done, total, taken, failures } = upload;
  const action = (label: string, onClick: () => void): ReactNode => (
    <Button size="sm" onClick={onClick}>
      {label}
    </Button>
  );
  if (done < total) {
    return (
      <Banner flush busy actions={action('Cancel', upload.cancel)}>
        Uploading {done + 1} of {total}…
      </Banner>
    );
  }
  return (
    <>
      {failures.length > 0 && (
        <Banner flush tone="danger" actions={action('Dismiss', upload.dismissFailures)}>
          Not uploaded:
          <Listed lines={failures.map(({ path, reason }) => `${path}: ${reason}`)} />
        </Banner>
      )}
      {taken.length > 0 && (
        <Dialog
          title={`Replace ${countOf(taken.length, 'file')}?`}
          description="The workspace has files of these names. Replacing them cannot be undone."
          onClose={upload.keepTaken}
        >
          <div className="mb-3 font-mono text-xs/5">
            <Listed lines={taken.map(({ path }) => path)} />
          </div>
          <DialogActions>
            <Button onClick={upload.keepTaken}>Skip</Button>
            <Button variant="danger" onClick={upload.replaceTaken}>
              Replace
            </Button>
          </DialogActions>
        </Dialog>
      )}
    </>
  );
}
