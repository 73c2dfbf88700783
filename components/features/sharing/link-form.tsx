import { useMutation, useQuery } from '@tanstack/react-query';
import { Link2, X } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { api } from '@/components/platform/api';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { ShownOnceDialog } from '@/components/ui/dialog';
import { Field, Input, SelectField } from '@/components/ui/field';
import { Form, useFields } from '@/components/ui/form';
import { expiryAfter } from '@/components/ui/format';
import { useListener } from '@/components/ui/use-listener';
import {
  type Audience,
  audience as audiences,
  MAX_HIDDEN_CHARS,
  MIN_HIDDEN_CHARS,
  type ShareContent,
} from '@/lib/protocol/shares';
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

type Props = { texts: string[]; onChange: (texts: string[]) => void };

export function HiddenTexts({ texts, onChange }: Props): ReactNode {
  const [draft, setDraft] = useState('');
  const typed = useRef(false);
  // What is selected in the preview is offered, unless that would replace something typed.
  useListener('selectionchange', () => {
    const selection = getSelection();
    const inPreview = selection?.anchorNode?.parentElement?.closest('[role=log]');
    const text = inPreview && selection?.toString().trim();
    if (text && !typed.current) setDraft(text.slice(0, MAX_HIDDEN_CHARS));
  });
  const edit = (text: string): void => {
    typed.current = text !== '';
    setDraft(text);
  };
  const text = draft.trim();
  const hide = (): void => {
    onChange([...new Set([...texts, text])]);
    edit('');
  };

  return (
    <Form onSubmit={hide}>
      <Field label="Hide text everywhere" hint="Type it exactly, or select it in the preview.">
        <div className="flex gap-2">
          <Input value={draft} maxLength={MAX_HIDDEN_CHARS} autoComplete="off" onValue={edit} />
          <Button type="submit" disabled={text.length < MIN_HIDDEN_CHARS}>
            Hide
          </Button>
        </div>
      </Field>
      {texts.length > 0 && (
        <ul aria-label="Hidden texts" className="flex flex-wrap gap-1">
          {texts.map((hidden) => (
            <li key={hidden} className="flex max-w-full items-center rounded-md border bg-canvas pl-2">
              <code className="truncate text-xs">{hidden}</code>
              <IconButton
                size="sm"
                label={`Show “${hidden.slice(0, 40)}” again`}
                icon={X}
                onClick={() => onChange(texts.filter((other) => other !== hidden))}
              />
            </li>
          ))}
        </ul>
      )}
    </Form>
  );
}
