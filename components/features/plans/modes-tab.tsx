import { queryOptions, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { MODES } from '@/components/platform/modes';
import { apiQuery, refresh } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Checkbox, withTick } from '@/components/ui/checkbox';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { ALWAYS_ALLOWED } from '@/lib/protocol/modes';
import { type Mode, mode } from '@/lib/protocol/permissions';

export const allowedModesQuery = queryOptions({
  ...apiQuery('/modes'),
  select: ({ allowed }) => allowed,
});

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
  // In the order of the boxes, so that ticking one again undoes the change.
  const inOrder = (modes: Mode[]): Mode[] => mode.options.filter((option) => modes.includes(option));
  const fields = useFields({ allowed: inOrder(saved) });
  const { value: allowed, onValue } = fields.bind('allowed');
  const dropped = saved.filter((option) => !allowed.includes(option));
  return (
    <SettingsForm
      fields={fields}
      onSave={(body) => api.put('/modes', { body }).then(() => refresh('/modes'))}
    >
      {mode.options.map((option) => (
        <Checkbox
          key={option}
          label={MODES[option].label}
          hint={`${MODES[option].meaning}${ALWAYS_ALLOWED.includes(option) ? ' Always allowed.' : ''}`}
          checked={allowed.includes(option)}
          disabled={ALWAYS_ALLOWED.includes(option)}
          onValue={(on) => onValue(inOrder(withTick(allowed, option, on)))}
        />
      ))}
      {dropped.length > 0 && (
        <Banner tone="warning">
          Sessions in {dropped.map((option) => MODES[option].label).join(' or ')} will move to the next
          stricter mode at once.
        </Banner>
      )}
    </SettingsForm>
  );
}
