import dynamic from 'next/dynamic';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { Route, Router, Switch } from 'wouter';
import { ChoosePasswordPage, SetupPage, SignedIn, SignInPage } from '@/components/features/accounts';
import { navigate } from '@/components/platform/link';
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

/** Next's own, so that the path and its query change in one render. */
function useLocation(): [string, typeof navigate] {
  return [usePathname(), navigate];
}

/** A new page is a line here and, unless it lies below another, a file under `app/`. */
export function Routes(): ReactNode {
  return (
    <Router hook={useLocation}>
      <Switch>
        <Route path="/setup" component={SetupPage} />
        <Route path="/choose-password" component={ChoosePasswordPage} />
        <Route path="/sign-in" component={SignInPage} />
        <Route path="/shared/:token">{({ token }) => <SharedPage key={token} token={token} />}</Route>
        <Route>
          <SignedIn>
            <Switch>
              <Route path="/" component={HomePage} />
              <Route path="/inbox">{() => <InboxPage />}</Route>
              <Route path="/search">{() => <SearchPage />}</Route>
              <Route path="/settings" component={SettingsPage} />
              <Route path="/admin/:slug?">{({ slug = '' }) => <AdminPage slug={slug} />}</Route>
              <Route path="/projects/:id/:slug?">
                {({ id, slug = '' }) => <ProjectPage key={id} id={id} slug={slug} />}
              </Route>
              <Route path="/sessions/:id">{({ id }) => <SessionPage key={id} id={id} />}</Route>
              <Route path="/sessions/:id/plan">{({ id }) => <PlanPage key={id} id={id} />}</Route>
              <Route path="/sessions/:id/share">{({ id }) => <SharePage key={id} id={id} />}</Route>
              <Route>
                <MissingPage what="page" />
              </Route>
            </Switch>
          </SignedIn>
        </Route>
      </Switch>
    </Router>
  );
}
