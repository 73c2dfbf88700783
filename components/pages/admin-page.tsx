import type { ReactNode } from 'react';
import { PeopleTab, SignInTab } from '@/components/features/accounts';
import { AuditTab } from '@/components/features/audit';
import { ForgeApplications } from '@/components/features/forge-accounts';
import { OrganisationInstructions } from '@/components/features/instructions';
import { McpTab } from '@/components/features/mcp';
import { EndpointList, ModelPrompt } from '@/components/features/models';
import { NetworkTab } from '@/components/features/network';
import { ModesTab } from '@/components/features/plans';
import { OrganisationRules } from '@/components/features/rules';
import { SandboxesTab } from '@/components/features/sandboxes';
import { SandboxPolicySettings } from '@/components/features/setup';
import { SharesTab } from '@/components/features/sharing';
import { SpendingTab } from '@/components/features/spending';
import { useUser } from '@/components/platform/account';
import { MissingPage } from './page';
import { type Tab, TabbedPage } from './tabbed-page';

const tabs: Tab[] = [
  { slug: '', label: 'People', view: () => <PeopleTab /> },
  { slug: 'sign-in', label: 'Sign-in', view: () => <SignInTab /> },
  { slug: 'forges', label: 'Forges', view: () => <ForgeApplications /> },
  { slug: 'rules', label: 'Rules', view: () => <OrganisationRules /> },
  { slug: 'modes', label: 'Modes', view: () => <ModesTab /> },
  { slug: 'network', label: 'Network', view: () => <NetworkTab /> },
  {
    slug: 'sandboxes',
    label: 'Sandboxes',
    view: () => (
      <>
        <SandboxesTab />
        <SandboxPolicySettings />
      </>
    ),
  },
  {
    slug: 'models',
    label: 'Models',
    view: () => (
      <>
        <ModelPrompt />
        <EndpointList />
      </>
    ),
  },
  { slug: 'mcp', label: 'MCP', view: () => <McpTab /> },
  { slug: 'spending', label: 'Spending', view: () => <SpendingTab /> },
  { slug: 'instructions', label: 'Instructions', view: () => <OrganisationInstructions /> },
  { slug: 'shares', label: 'Shares', view: () => <SharesTab /> },
  { slug: 'audit', label: 'Audit', view: () => <AuditTab /> },
];

export function AdminPage({ slug }: { slug: string }): ReactNode {
  if (useUser().role !== 'admin') return <MissingPage what="page" />;
  const heading = <h1 className="text-xl font-semibold">Admin</h1>;
  return <TabbedPage title="Admin" heading={heading} base="/admin" tabs={tabs} slug={slug} />;
}
