import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Field, Input, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import { useEdits } from '@/components/ui/use-edits';
import type { WebSearchPolicy } from '@/lib/protocol/web';

const settingsQuery = apiQuery('/installation/web-search');

const ENDPOINTS = [
  { value: 'anthropic', label: "At Anthropic's endpoint only" },
  { value: 'all', label: 'At every endpoint with Anthropic’s API' },
  { value: 'none', label: 'Never' },
] as const;

export function WebSearchSettings(): ReactNode {
  const query = useQuery(settingsQuery);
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
  const client = useQueryClient();
  const { edits, changed, edit, settle } = useEdits<WebSearchPolicy>();
  const draft = { ...saved, ...edits };
  const save = useMutation({
    mutationFn: (sent: typeof edits) => api.put('/installation/web-search', { body: { ...saved, ...sent } }),
    onSuccess(policy, sent) {
      client.setQueryData(settingsQuery.queryKey, policy);
      settle(sent);
    },
  });
  return (
    <div className="p-3">
      <Form onSubmit={() => save.mutate(edits)}>
        <Field label="SearXNG address" hint="Every search goes there. It is tried when you save.">
          <Input
            type="url"
            placeholder="https://search.corp.example"
            value={draft.searxngUrl ?? ''}
            onValue={(url) => edit({ searxngUrl: url.trim() || null })}
          />
        </Field>
        <Field
          label="Otherwise, search through the model's API"
          hint="Anthropic charges $10 for 1,000 searches. A gateway must pass its search tool on. Other providers’ models need SearXNG."
        >
          <Select
            options={ENDPOINTS}
            value={draft.modelEndpoints}
            onValue={(modelEndpoints) => edit({ modelEndpoints })}
          />
        </Field>
        <SaveRow changed={changed} save={save} />
      </Form>
    </div>
  );
}
