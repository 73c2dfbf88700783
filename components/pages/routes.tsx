import dynamic from 'next/dynamic';
import type { ReactNode } from 'react';
import { ChoosePasswordPage, SetupPage, SignedIn, SignInPage } from '@/components/features/accounts';
import { HomePage } from './home-page';
import { MissingPage, PendingPage } from './page';
import { ProjectPage } from './project-page';
import { SettingsPage } from './settings-page';

const SessionPage = dynamic(async () => (await import('./session/session-page')).SessionPage, {
  loading: () => <PendingPage what="session" />,
});

const PlanPage = dynamic(async () => (await import('./plan-page')).PlanPage, {
  loading: () => <PendingPage what="plan" />,
});

const AdminPage = dynamic(async () => (await import('./admin-page')).AdminPage, {
  loading: () => <PendingPage what="console" />,
});

const InboxPage = dynamic(async () => (await import('./inbox-page')).InboxPage, {
  loading: () => <PendingPage what="inbox" />,
});

const SharePage = dynamic(async () => (await import('./share-page')).SharePage, {
  loading: () => <PendingPage what="preview" />,
});

const SharedPage = dynamic(async () => (await import('./shared-page')).SharedPage);

const SearchPage = dynamic(async () => (await import('./transcript-search-page')).TranscriptSearchPage, {
  loading: () => <PendingPage what="search" />,
});

/** A view gets the path's groups. */
type Route = { path: RegExp; view: (first: string, second: string) => ReactNode; public?: boolean };

/** A new page is a line here and, unless it lies below another, a file under `app/`. */
const routes: Route[] = [
  { path: /^\/setup$/, view: () => <SetupPage />, public: true },
  { path: /^\/choose-password$/, view: () => <ChoosePasswordPage />, public: true },
  { path: /^\/sign-in$/, view: () => <SignInPage />, public: true },
  { path: /^\/shared\/([\w-]+)$/, view: (token) => <SharedPage key={token} token={token} />, public: true },
  { path: /^\/$/, view: () => <HomePage /> },
  { path: /^\/inbox$/, view: () => <InboxPage /> },
  { path: /^\/search$/, view: () => <SearchPage /> },
  { path: /^\/settings$/, view: () => <SettingsPage /> },
  { path: /^\/admin(?:\/([\w-]+))?$/, view: (slug) => <AdminPage slug={slug} /> },
  {
    path: /^\/projects\/([\w-]+)(?:\/([\w-]+))?$/,
    view: (id, slug) => <ProjectPage key={id} id={id} slug={slug} />,
  },
  { path: /^\/sessions\/([\w-]+)$/, view: (id) => <SessionPage key={id} id={id} /> },
  { path: /^\/sessions\/([\w-]+)\/plan$/, view: (id) => <PlanPage key={id} id={id} /> },
  { path: /^\/sessions\/([\w-]+)\/share$/, view: (id) => <SharePage key={id} id={id} /> },
];

export function viewFor(pathname: string): ReactNode {
  const path = pathname.replace(/(.)\/$/, '$1');
  const route = routes.find((candidate) => candidate.path.test(path));
  const [, first = '', second = ''] = route?.path.exec(path) ?? [];
  const view = route?.view(first, second) ?? <MissingPage what="page" />;
  return route?.public ? view : <SignedIn>{view}</SignedIn>;
}
