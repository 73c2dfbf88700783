import { useMutation, useQuery } from '@tanstack/react-query';
import { Network, Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { WebSearchSettings } from '@/components/features/web';
import { api } from '@/components/platform/api';
import { apiQuery, queries } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { NetworkSettings } from '@/lib/protocol/network';

const settingsQuery = apiQuery('/installation/network');

export function NetworkTab(): ReactNode {
  const query = useQuery(settingsQuery);
  return (
    <Loaded query={query} what="network settings">
      {(settings) => (
        <>
          <PrivateHosts hosts={settings.privateHosts} />
          <WebSearchSettings />
          <WayOut settings={settings} />
        </>
      )}
    </Loaded>
  );
}

function PrivateHosts({ hosts }: { hosts: string[] }): ReactNode {
  const [draft, setDraft] = useState('');
  const save = useMutation({
    // The list is read again, so that another admin's change since this page loaded is kept.
    async mutationFn(change: (current: string[]) => string[]) {
      const { privateHosts } = await api.get('/installation/network');
      return api.put('/installation/network', { body: { privateHosts: change(privateHosts) } });
    },
    onSuccess: (settings) => queries.setQueryData(settingsQuery.queryKey, settings),
  });
  const add = (): void =>
    save.mutate((current) => [...current, ...(draft.match(/[^\s,]+/g) ?? [])], {
      onSuccess: () => setDraft((typed) => (typed === draft ? '' : typed)),
    });

  return (
    <Section
      title="Private hosts"
      description="Sessions cannot reach your internal network, except for what is named here. Each host still needs approval or a rule."
    >
      {hosts.length === 0 ? (
        <EmptyState icon={Network} title="No private host is named">
          Add your own package registry or git host.
        </EmptyState>
      ) : (
        <ul className="divide-y">
          {hosts.map((host) => (
            <li key={host} className="flex items-center gap-3 px-3 py-1.5">
              <span className="min-w-0 flex-1 font-mono text-xs wrap-anywhere">{host}</span>
              <IconButton
                size="sm"
                icon={X}
                label={`Remove ${host}`}
                disabled={save.isPending}
                onClick={() => save.mutate((current) => current.filter((entry) => entry !== host))}
              />
            </li>
          ))}
        </ul>
      )}
      <div className="border-t bg-panel p-3">
        <Form onSubmit={add}>
          <div className="flex gap-2">
            <Input
              required
              aria-label="Host or range"
              placeholder="git.corp.example, *.corp.example or 10.1.0.0/16"
              value={draft}
              onValue={setDraft}
            />
            <Button type="submit" icon={Plus} disabled={save.isPending}>
              Add
            </Button>
          </div>
          <ErrorBanner error={save.error} />
        </Form>
      </div>
    </Section>
  );
}

function WayOut({
  settings: { proxy, noProxy, extraAuthorities },
}: {
  settings: NetworkSettings;
}): ReactNode {
  const facts = [
    { variable: 'HTTPS_PROXY', value: proxy ?? 'Not set: the server connects directly' },
    { variable: 'NO_PROXY', value: noProxy ?? 'Not set' },
    {
      variable: 'NODE_EXTRA_CA_CERTS',
      value: extraAuthorities
        ? 'Set: sandboxes trust these authorities too'
        : 'Not set: only public authorities',
    },
  ];
  return (
    <Section title="Proxy and authorities" description="These come from the server's environment.">
      <dl className="divide-y">
        {facts.map(({ variable, value }) => (
          <div key={variable} className="flex flex-wrap items-baseline gap-x-3 px-3 py-2">
            <dt className="w-full font-mono text-xs text-muted sm:w-44">{variable}</dt>
            <dd className="min-w-0 flex-1 wrap-anywhere">{value}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
