import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { useRefreshModels } from '@/components/platform/models';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { type Caps, DEFAULT_SESSION_USD, TOKENS_PER_DOLLAR } from '@/lib/protocol/spending';
import { CAP_FIELDS, readCaps, typedCaps } from './cap-fields';

/** A person's caps come with the `defaults` that they override. */
/** Without `userId`, they are everyone's caps. */
type Props = { name: string; userId?: string; caps: Caps; defaults?: Caps; onClose: () => void };

export function CapsDialog({ name, userId, caps, defaults, onClose }: Props): ReactNode {
  const refresh = useRefreshModels();
  const [typed, setTyped] = useState(() => typedCaps(caps));
  const save = useMutation({
    async mutationFn() {
      const body = readCaps(typed);
      await (userId ? api.put('/users/{id}/caps', { id: userId, body }) : api.put('/caps', { body }));
      await refresh();
    },
    onSuccess: onClose,
  });
  const inherited = typedCaps(defaults ?? { sessionUsd: DEFAULT_SESSION_USD });

  return (
    <Dialog
      title={`Caps for ${defaults ? name : 'everyone'}`}
      description={
        defaults
          ? 'An empty field follows the caps for everyone. Enter “none” for no cap.'
          : 'They apply to each person, unless that person has a cap of their own. Enter “none” for no cap.'
      }
      onClose={onClose}
    >
      <Form onSubmit={save.mutate}>
        <div className="grid grid-cols-2 gap-3">
          {CAP_FIELDS.map(({ key, unit, label }) => (
            <Field key={key} label={label}>
              <Input
                placeholder={inherited[key] ?? (unit === 'usd' ? 'none' : 'by the dollar cap')}
                value={typed[key] ?? ''}
                onValue={(text) => setTyped({ ...typed, [key]: text })}
              />
            </Field>
          ))}
        </div>
        <p className="text-xs text-muted">
          Tokens cap the models that have no price. Unless you set them, each dollar allows{' '}
          {TOKENS_PER_DOLLAR.toLocaleString('en')} tokens.
        </p>
        <FormActions action="Save caps" submission={save} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
