import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { SelectField, TextField } from '@/components/ui/field';
import { SettingsForm, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { WebSearchPolicy } from '@/lib/protocol/web';

const ENDPOINTS = [
  { value: 'anthropic', label: "At Anthropic's endpoint only" },
  { value: 'all', label: 'At every endpoint with Anthropic’s API' },
  { value: 'none', label: 'Never' },
] as const;

export function WebSearchSettings(): ReactNode {
  const query = useQuery(apiQuery('/installation/web-search'));
  return (
    <Section
      title="Web search"
      description="Agents get the WebSearch tool only where one of these serves it."
    >
      <Loaded query={query} what="web search settings">
        {(saved) => <PolicyForm saved={saved} />}
      </Loaded>
    </Section>
  );
}

function PolicyForm({ saved }: { saved: WebSearchPolicy }): ReactNode {
  const fields = useFields({ ...saved, searxngUrl: saved.searxngUrl ?? '' });
  const save = async ({ searxngUrl, ...rest }: typeof fields.values): Promise<void> => {
    await api.put('/installation/web-search', { body: { ...rest, searxngUrl: searxngUrl.trim() || null } });
    await refresh('/installation/web-search');
  };
  return (
    <SettingsForm fields={fields} onSave={save} className="p-3">
      <TextField
        label="SearXNG address"
        hint="Every search goes there. It is tried when you save."
        type="url"
        placeholder="https://search.corp.example"
        {...fields.bind('searxngUrl')}
      />
      <SelectField
        label="Otherwise, search through the model's API"
        hint="Anthropic charges $10 for 1,000 searches. A gateway must pass its search tool on. Other providers’ models need SearXNG."
        options={ENDPOINTS}
        {...fields.bind('modelEndpoints')}
      />
    </SettingsForm>
  );
}
