import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { MODES } from '@/components/platform/modes';
import { Banner } from '@/components/ui/banner';
import { Checkbox } from '@/components/ui/checkbox';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import { useEdits } from '@/components/ui/use-edits';
import { ALWAYS_ALLOWED } from '@/lib/protocol/modes';
import { type Mode, mode } from '@/lib/protocol/permissions';
import { allowedModesQuery } from './allowed-modes';

export function ModesTab(): ReactNode {
  const query = useQuery(allowedModesQuery);
  return (
    <Section title="Allowed modes" description="The modes that sessions may use, in every project.">
      <Loaded query={query} what="modes">
        {(saved) => <ModesForm saved={saved} />}
      </Loaded>
    </Section>
  );
}

function ModesForm({ saved }: { saved: Mode[] }): ReactNode {
  const queries = useQueryClient();
  const { edits, edit, settle } = useEdits<{ allowed: Mode[] }>();
  const { allowed = saved } = edits;
  const save = useMutation({
    mutationFn: (body: { allowed: Mode[] }) => api.put('/modes', { body }),
    onSuccess(answer, sent) {
      queries.setQueryData(allowedModesQuery.queryKey, answer);
      settle(sent);
    },
  });
  const dropped = saved.filter((option) => !allowed.includes(option));
  const changed = dropped.length > 0 || allowed.length !== saved.length;
  return (
    <div className="p-4">
      <Form onSubmit={() => save.mutate({ allowed })}>
        {mode.options.map((option) => (
          <Checkbox
            key={option}
            label={MODES[option].label}
            hint={`${MODES[option].meaning}${ALWAYS_ALLOWED.includes(option) ? ' Always allowed.' : ''}`}
            checked={allowed.includes(option)}
            disabled={ALWAYS_ALLOWED.includes(option)}
            onValue={(on) =>
              edit({ allowed: on ? [...allowed, option] : allowed.filter((other) => other !== option) })
            }
          />
        ))}
        {dropped.length > 0 && (
          <Banner tone="warning">
            Sessions in {dropped.map((option) => MODES[option].label).join(' or ')} will move to the next
            stricter mode at once.
          </Banner>
        )}
        <SaveRow changed={changed} save={save} />
      </Form>
    </div>
  );
}
