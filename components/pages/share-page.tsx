import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Eye, EyeOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { HiddenTexts, LinkForm, ShareList, SnapshotView } from '@/components/features/sharing';
import { UserContext } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { FeaturesContext } from '@/components/platform/feature';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { IconButton } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { countOf } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { Segmented } from '@/components/ui/segmented';
import { FEATURES } from './features';
import { PendingPage } from './page';
import { Crumb, PageTitle, TopBar } from './top-bar';

const PANES = [
  { value: 'preview', label: 'Preview' },
  { value: 'link', label: 'Link' },
] as const;

/** Where a session's owner sees what a share would hold, hides more, and makes or revokes links. */
export function SharePage({ id }: { id: string }): ReactNode {
  const [hideTexts, setHideTexts] = useState<string[]>([]);
  const [images, setImages] = useState(false);
  const [hidden, setHidden] = useState<ReadonlySet<string>>(new Set());
  const [pane, setPane] = useState<(typeof PANES)[number]['value']>('preview');
  // The session may go on meanwhile, and nothing may be shared that was not there to be seen.
  const [upTo, setUpTo] = useState<number>();
  const preview = useQuery({
    queryKey: routeKey('/sessions/{id}/shares/preview', { id }, hideTexts, images),
    queryFn: () => api.post('/sessions/{id}/shares/preview', { id, body: { upTo, hideTexts, images } }),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
  });
  const { data, isPlaceholderData } = preview;
  if (upTo === undefined && data) setUpTo(data.upTo);
  if (upTo === undefined) return <PendingPage what="preview" query={preview} />;

  const toggle = (key: string): void => {
    const next = new Set(hidden);
    if (!next.delete(key)) next.add(key);
    setHidden(next);
  };
  const hideButton = (key: string): ReactNode => (
    <IconButton
      size="sm"
      label={hidden.has(key) ? 'Show in the share' : 'Hide from the share'}
      icon={hidden.has(key) ? EyeOff : Eye}
      onClick={() => toggle(key)}
    />
  );
  const crumbs = (
    <>
      <Crumb href={`/sessions/${id}`}>{data?.title ?? 'Session'}</Crumb>
      <Crumb className="flex shrink-0">
        <h1 className="font-medium">Share transcript</h1>
      </Crumb>
    </>
  );
  const content =
    data && !isPlaceholderData ? { upTo, hideTexts, images, hideItems: [...hidden] } : undefined;

  return (
    <div className="flex h-dvh flex-col">
      <PageTitle title="Share transcript" />
      <TopBar crumbs={crumbs} />
      <main className="flex min-h-0 flex-1 max-md:flex-col">
        <div className="border-b p-2 md:hidden">
          <Segmented label="View" options={PANES} value={pane} onValue={setPane} />
        </div>
        <section
          aria-label="Preview"
          aria-busy={isPlaceholderData}
          className={`min-h-0 min-w-0 flex-1 ${pane === 'preview' ? '' : 'max-md:hidden'}`}
        >
          <Loaded query={preview} what="preview">
            {(snapshot) => (
              // As a reader who is nobody in it sees it, with the owner's own name too.
              <UserContext value={null}>
                <FeaturesContext value={FEATURES}>
                  <SnapshotView
                    snapshot={snapshot}
                    byline="Readers will see this. Redaction can miss a secret, so look it over. The eye beside a row hides it."
                    hidden={hidden}
                    action={hideButton}
                  />
                </FeaturesContext>
              </UserContext>
            )}
          </Loaded>
        </section>
        <section
          aria-label="Link"
          className={`flex min-h-0 flex-col gap-4 overflow-y-auto bg-panel p-4 max-md:flex-1 md:w-96 md:border-l ${pane === 'link' ? '' : 'max-md:hidden'}`}
        >
          <output className="text-muted">
            {content && data
              ? `${countOf(data.redactions, 'place')} redacted · ${countOf(hidden.size, 'part')} hidden`
              : !preview.error && 'Redacting…'}
          </output>
          {data && data.warnings.length > 0 && <Banner tone="warning">{data.warnings.join('\n')}</Banner>}
          <ErrorBanner error={preview.error} />
          <HiddenTexts texts={hideTexts} onChange={setHideTexts} />
          <Checkbox
            label="Include images from tools"
            hint="Screenshots and plots cannot be redacted."
            checked={images}
            onValue={setImages}
          />
          <hr />
          <LinkForm sessionId={id} content={content} />
          <div className="mt-2 rounded-lg border bg-canvas">
            <ShareList source={apiQuery('/sessions/{id}/shares', { id })} />
          </div>
        </section>
      </main>
    </div>
  );
}
