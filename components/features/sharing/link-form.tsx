import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { Link2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Field, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { ShownOnceDialog } from '@/components/ui/shown-once-dialog';
import { type Audience, audience as audiences, type ShareContent } from '@/lib/protocol/shares';
import { refreshShares } from './share-list';
import { sharePolicyQuery } from './share-policy';
import { AUDIENCES } from './wording';

const DAY_MS = 24 * 60 * 60_000;
const EXPIRIES = [
  { value: '1', label: 'In a day' },
  { value: '7', label: 'In a week' },
  { value: '30', label: 'In 30 days' },
  { value: '', label: 'Never' },
];

/** `content` is absent while the preview does not show what a link would. */
export function LinkForm({
  sessionId,
  content,
}: {
  sessionId: string;
  content: ShareContent | undefined;
}): ReactNode {
  const queries = useQueryClient();
  const allowPublic = useQuery(sharePolicyQuery).data?.allowPublic ?? true;
  const [chosen, setAudience] = useState<Audience>('team');
  const [days, setDays] = useState('7');
  const audience = allowPublic ? chosen : 'team';
  const create = useMutation({
    mutationFn() {
      const expiresAt = days ? new Date(Date.now() + Number(days) * DAY_MS).toISOString() : null;
      return api.post('/sessions/{id}/shares', { id: sessionId, body: { ...content, audience, expiresAt } });
    },
    onSuccess: () => refreshShares(queries),
  });
  const { meaning } = AUDIENCES[audience];

  return (
    <>
      <Form onSubmit={() => create.mutate()}>
        <Field
          label="Audience"
          hint={allowPublic ? meaning : `${meaning} An admin has forbidden public links.`}
        >
          <Select
            options={audiences.options.map((value) => ({ value, label: AUDIENCES[value].label }))}
            value={audience}
            disabled={!allowPublic}
            onValue={setAudience}
          />
        </Field>
        <Field label="Expires">
          <Select options={EXPIRIES} value={days} onValue={setDays} />
        </Field>
        <ErrorBanner error={create.error} />
        <Button type="submit" variant="primary" icon={Link2} disabled={!content} busy={create.isPending}>
          Create link
        </Button>
      </Form>
      {create.data && (
        <ShownOnceDialog
          title="The link is ready"
          description={`${meaning} It shows the transcript as it is now, and nothing that comes later.`}
          name="link"
          secret={create.data.url}
          onClose={create.reset}
        >
          {create.data.warnings.length > 0 && (
            <Banner tone="warning">{create.data.warnings.join('\n')}</Banner>
          )}
        </ShownOnceDialog>
      )}
    </>
  );
}
