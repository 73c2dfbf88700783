import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Banner } from '@/components/ui/banner';
import { IconButton } from '@/components/ui/button';
import { Loaded } from '@/components/ui/loaded';
import { ViewFrame } from '@/components/ui/view-frame';
import { CommitStep } from './commit-step';
import { DownloadStep } from './download-step';
import { PushStep } from './push-step';
import { RequestStep } from './request-step';
import { UpdateStep } from './update-step';
import { usePublishing } from './use-publishing';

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
              <RequestStep state={state} publishing={publishing} />
              <DownloadStep state={state} />
            </>
          )}
        </Loaded>
      </div>
    </ViewFrame>
  );
}
