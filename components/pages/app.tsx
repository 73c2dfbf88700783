import { QueryClientProvider } from '@tanstack/react-query';
import dynamic from 'next/dynamic';
import { usePathname } from 'next/navigation';
import type { ComponentType, ReactNode } from 'react';
import { Route, Router, Switch } from 'wouter';
import { ChoosePasswordPage, SetupPage, SignedIn, SignInPage } from '@/components/features/accounts';
import { navigate } from '@/components/platform/link';
import { queries } from '@/components/platform/queries';
import { Fallible } from '@/components/ui/fallible';
import { Toaster } from '@/components/ui/toast';
import { TooltipProvider } from '@/components/ui/tooltip';
import { HomePage } from './home-page';
import { MissingPage, PendingPage } from './page';
import { ProjectPage } from './project-page';
import { SettingsPage } from './settings-page';

export function App(): ReactNode {
  return (
    <QueryClientProvider client={queries}>
      <TooltipProvider delayDuration={400}>
        <Fallible what="page">
          <Routes />
        </Fallible>
        <Toaster />
      </TooltipProvider>
    </QueryClientProvider>
  );
}

/** Its code loads when it is first opened. */
function lazyPage<Props>(what: string, load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  return dynamic(load, { loading: () => <PendingPage what={what} /> });
}

const SessionPage = lazyPage('session', async () => (await import('./session/session-page')).SessionPage);
const PlanPage = lazyPage('plan', async () => (await import('./plan-page')).PlanPage);
const AdminPage = lazyPage('console', async () => (await import('./admin-page')).AdminPage);
const InboxPage = lazyPage('inbox', async () => (await import('./inbox-page')).InboxPage);
const SharePage = lazyPage('preview', async () => (await import('./share-page')).SharePage);
const SharedPage = dynamic(async () => (await import('./shared-page')).SharedPage);
const SearchPage = lazyPage(
  'search',
  async () => (await import('./transcript-search-page')).TranscriptSearchPage,
);

/** Next's own, so that the path and its query change in one render. */
function useLocation(): [string, typeof navigate] {
  return [usePathname(), navigate];
}

/** A new page is a line here and, unless it lies below another, a file under `app/`. */
function Routes(): ReactNode {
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
