import { useMutation, useQuery } from '@tanstack/react-query';
import { Link2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { SelectField } from '@/components/ui/field';
import { Form, useFields } from '@/components/ui/form';
import { expiryAfter } from '@/components/ui/format';
import { ShownOnceDialog } from '@/components/ui/shown-once-dialog';
import { type Audience, audience as audiences, type ShareContent } from '@/lib/protocol/shares';
import { AUDIENCES, refreshShares, sharePolicyQuery } from './share-list';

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
  const allowPublic = useQuery(sharePolicyQuery).data?.allowPublic ?? true;
  const { values, bind } = useFields<{ audience: Audience; days: string }>({ audience: 'team', days: '7' });
  const audience = allowPublic ? values.audience : 'team';
  const create = useMutation({
    mutationFn() {
      const expiresAt = expiryAfter(values.days);
      return api.post('/sessions/{id}/shares', { id: sessionId, body: { ...content, audience, expiresAt } });
    },
    onSuccess: refreshShares,
  });
  const { meaning } = AUDIENCES[audience];

  return (
    <>
      <Form onSubmit={() => create.mutate()}>
        <SelectField
          label="Audience"
          hint={allowPublic ? meaning : `${meaning} An admin has forbidden public links.`}
          options={audiences.options.map((value) => ({ value, label: AUDIENCES[value].label }))}
          {...bind('audience')}
          value={audience}
          disabled={!allowPublic}
        />
        <SelectField label="Expires" options={EXPIRIES} {...bind('days')} />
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
