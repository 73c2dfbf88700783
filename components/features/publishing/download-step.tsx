import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { saveAs } from '@/components/platform/download';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { type DownloadFormat, downloadFormat, type Publication } from '@/lib/protocol/publishing';
import { Step } from './step';

const LABELS = { patch: 'Patch', zip: 'Zip' };

export function DownloadStep({ state }: { state: Publication }): ReactNode {
  const { sessionId } = useWorkspace();
  // Not a plain link, since a refusal would be saved as the file.
  const download = useMutation({
    async mutationFn(format: DownloadFormat) {
      const answer = await api.bytes('/sessions/{id}/publish/download', { id: sessionId, query: { format } });
      saveAs(`${state.branch.replace('/', '-')}.${format}`, await answer.blob());
    },
  });
  return (
    <Step title="Download" note="Committed or not">
      <div className="flex gap-1.5 *:flex-1">
        {downloadFormat.options.map((format) => (
          <Button
            key={format}
            size="sm"
            icon={Download}
            disabled={state.blocked !== undefined || download.isPending}
            busy={download.isPending && download.variables === format}
            onClick={() => download.mutate(format)}
          >
            {LABELS[format]}
          </Button>
        ))}
      </div>
      <ErrorBanner error={download.error} />
    </Step>
  );
}
