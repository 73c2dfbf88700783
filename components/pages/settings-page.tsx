import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ApiTokens, OwnAccount } from '@/components/features/accounts';
import { OwnFollowUp } from '@/components/features/follow-up';
import { OwnForgeAccounts } from '@/components/features/forge-accounts';
import { OwnInstructions } from '@/components/features/instructions';
import { backendLabel, SandboxLacks } from '@/components/features/sandboxes';
import { OwnShares } from '@/components/features/sharing';
import { OwnSpending } from '@/components/features/spending';
import { useUser } from '@/components/platform/account';
import { installationQuery } from '@/components/platform/installation';
import { navigate } from '@/components/platform/link';
import { chooseTheme, THEMES, useTheme } from '@/components/platform/theme';
import { Button } from '@/components/ui/button';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { Segmented } from '@/components/ui/segmented';
import { Page } from './page';

const sources = {
  environment: "By the server's environment",
  stored: 'By an admin',
  none: 'Not yet: an admin has to choose a provider',
};
const phases = { preparing: 'Being prepared', ready: 'Ready', failed: 'Failed' };

export function SettingsPage(): ReactNode {
  const isAdmin = useUser().role === 'admin';
  const query = useQuery(installationQuery);
  const edit = isAdmin && <Button onClick={() => navigate('/admin/models')}>Manage</Button>;

  return (
    <Page title="Settings">
      <h1 className="text-xl font-semibold">Settings</h1>
      <OwnAccount />
      <OwnForgeAccounts />
      <OwnFollowUp />
      <ThemeChoice />
      <OwnInstructions />
      <ApiTokens />
      <OwnShares />
      <OwnSpending />
      <Section
        title="Default model"
        description="What a new session gets, unless it or its project chooses another."
        action={edit}
      >
        <Loaded query={query} what="settings">
          {({ model }) => (
            <Facts
              facts={{ Model: model.model, 'Base URL': model.baseUrl, Configured: sources[model.source] }}
            />
          )}
        </Loaded>
      </Section>
      <Section title="Sandbox" description="Where the agent's commands run. BERTH_SANDBOX chooses it.">
        <Loaded query={query} what="settings">
          {({ sandbox }) => (
            <Facts
              facts={{
                'Back end': backendLabel(sandbox),
                State: phases[sandbox.phase],
                ...(sandbox.lacks.length > 0 && { Lacks: <SandboxLacks backend={sandbox} /> }),
              }}
            />
          )}
        </Loaded>
      </Section>
      {query.data && <p className="text-xs text-muted">Berth {query.data.version}</p>}
    </Page>
  );
}

function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="divide-y">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name} className="flex gap-3 px-3 py-2.5">
          <dt className="w-22 shrink-0 text-muted md:w-36">{name}</dt>
          <dd className="min-w-0 wrap-anywhere">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function ThemeChoice(): ReactNode {
  return (
    <Section title="Appearance" description="Kept in this browser.">
      <div className="max-w-80 p-3">
        <Segmented label="Theme" value={useTheme()} options={THEMES} onValue={chooseTheme} />
      </div>
    </Section>
  );
}
