import type { ReactNode } from 'react';
import { AuditTab } from '@/components/features/audit/audit-tab';
import { OrganisationInstructions } from '@/components/features/instructions/written-instructions';
import { McpTab } from '@/components/features/mcp/mcp-tab';
import { EndpointList } from '@/components/features/models/endpoint-list';
import { ModelPrompt } from '@/components/features/models/model-prompt';
import { OrganisationRules } from '@/components/features/rules/rules-tabs';
import { SharesTab } from '@/components/features/sharing/shares-tab';
import { SandboxPolicySettings } from '@/components/features/setup/sandbox-policy';
import { MissingPage } from './page';
import { type Tab, TabbedPage } from './tabbed-page';
import { SpendingTab } from '@/components/features/spending/spending-tab';
import { useUser } from '@/components/platform/account';
import { ModesTab } from '@/components/features/plans/modes-tab';
import { NetworkTab } from '@/components/features/network/network-tab';
import { PeopleTab } from '@/components/features/accounts/people/people-tab';
import { SignInTab } from '@/components/features/accounts/people/sign-in-tab';
import { SandboxesTab } from '@/components/features/sandboxes/sandboxes-tab';

const tabs: Tab[] = [
  { slug: '', label: 'People', view: () => <PeopleTab /> },
  { slug: 'sign-in', label: 'Sign-in', view: () => <SignInTab /> },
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
