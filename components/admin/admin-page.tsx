import type { ReactNode } from 'react';
import { AuditTab } from '@/components/audit/audit-tab';
import { OrganisationInstructions } from '@/components/knowledge/written-instructions';
import { McpTab } from '@/components/mcp/mcp-tab';
import { EndpointList } from '@/components/models/endpoint-list';
import { ModelPrompt } from '@/components/models/model-prompt';
import { OrganisationRules } from '@/components/rules/rules-tabs';
import { SharesTab } from '@/components/shares/shares-tab';
import { SandboxPolicySettings } from '@/components/setup/sandbox-policy';
import { MissingPage } from '@/components/shell/page';
import { type Tab, TabbedPage } from '@/components/shell/tabbed-page';
import { SpendingTab } from '@/components/spending/spending-tab';
import { useUser } from '@/components/state/account';
import { ModesTab } from './modes-tab';
import { NetworkTab } from './network-tab';
import { PeopleTab } from './people/people-tab';
import { SignInTab } from './people/sign-in-tab';
import { SandboxesTab } from './sandboxes-tab';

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
