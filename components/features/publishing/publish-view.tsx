import { useMutation } from '@tanstack/react-query';
import { Download, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Slot } from '@/components/platform/feature';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { saveAs } from '@/components/platform/workspace/workspace-files';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { Loaded } from '@/components/ui/loaded';
import { ViewFrame } from '@/components/ui/view-frame';
import { type DownloadFormat, downloadFormat, type Publication } from '@/lib/protocol/publishing';
import { CommitStep, UpdateStep } from './commit-step';
import { PushStep } from './push-step';
import { RequestStep } from './request-step';
import { Step, usePublishing } from './step';

export default function PublishView(): ReactNode {
  const publishing = usePublishing();
  const refresh = (
    <IconButton
      size="sm"
      label="Check the remote"
      icon={RefreshCw}
      disabled={publishing.pending !== undefined}
      className={publishing.pending === 'fetch' ? '*:animate-spin' : undefined}
      onClick={() => publishing.start('fetch')}
    />
  );
  return (
    <ViewFrame name="Publish" actions={refresh}>
      <div className="min-h-0 flex-1 overflow-y-auto">
        <Loaded query={publishing.query} what="commits and changes">
          {(state) => (
            <>
              {state.blocked && <Banner flush>{state.blocked}</Banner>}
              <CommitStep state={state} publishing={publishing} />
              <UpdateStep state={state} publishing={publishing} />
              <PushStep state={state} publishing={publishing} />
              <Slot name="publishSteps" props={{ state }} />
              <RequestStep state={state} publishing={publishing} />
              <DownloadStep state={state} />
            </>
          )}
        </Loaded>
      </div>
    </ViewFrame>
  );
}

const LABELS = { patch: 'Patch', zip: 'Zip' };

function DownloadStep({ state }: { state: Publication }): ReactNode {
  const { sessionId } = useWorkspace();
  // Not a plain link, since a refusal would be saved as the file.
  const download = useMutation({
    async mutationFn(format: DownloadFormat) {
      const answer = await api.bytes('/sessions/{id}/publish/download', { id: sessionId, query: { format } });
      saveAs(`${state.branch.replaceAll('/', '-')}.${format}`, await answer.blob());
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
