import { onWrite } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import type { PublishingService } from '@/server/features/publishing';
import type { PullRequests } from '@/server/features/pull-requests';
import type { Services } from '@/server/features/services';
import { projectSetups, type Setup } from '@/server/features/setup';
import { ProofSandboxes } from './proof-sandboxes';
import { Proofs } from './proofs';
import { Reports } from './reports';
import { proofRoutes } from './routes';
import { proofs as proofsTable } from './tables';
import { Telling } from './telling';

export type { Proofs } from './proofs';

interface Context extends Core, Setup {
  forgeAccounts: ForgeAccounts;
  publishing: PublishingService;
  pullRequests: PullRequests;
  services: Services;
}

/** Runs a project's checks on a commit where no agent can reach them, and shows the result in the session and on the forge. */
export function proofsFeature(core: Context): SharedFeature<Proofs> {
  const { database, live, publishing, pullRequests, setups } = core;
  const announce = live.announcer('/sessions/{id}/proofs');
  onWrite(database, proofsTable.sessionId, announce);
  onWrite(database, projectSetups.projectId, () => announce());

  const telling = new Telling(core);
  const proofs: Proofs = new Proofs({
    ...core,
    proofSandboxes: new ProofSandboxes(core),
    announce,
    onEnd: (row, stopped) => telling.tell(row, stopped),
    onReportDue: (sessionId) => reports.wake(sessionId),
    awaitReport: (sessionId) => reports.awaitReport(sessionId),
  });
  const obstacleToReview = proofs.obstacleToReview.bind(proofs);
  const reports = new Reports({ ...core, announce, obstacleToReview });

  publishing.extend({
    afterPush: (pushed) => proofs.pushed(pushed),
    reasonForDraft: ({ session, commit }) => obstacleToReview(session.projectId, commit),
    sections: { proof: ({ session, commit }) => reports.section(session.projectId, commit) },
    afterOpening: ({ session, branch }) => reports.renewComment(session.projectId, branch),
  });
  onWrite(database, proofsTable.sessionId, pullRequests.announce);
  pullRequests.guardReady((session, head) => obstacleToReview(session.projectId, head));
  pullRequests.subscribe(({ session, before, now }) => {
    const isReadied = before?.state === 'draft' && now.state === 'open';
    if (isReadied && obstacleToReview(session.projectId, now.headCommit))
      reports.returnToDraft(session.id, now.number);
    else if (before?.headCommit !== now.headCommit || before.state !== now.state)
      reports.renewComment(session.projectId, session.branch);
  });

  return {
    service: proofs,
    extensions: [proofs, telling],
    routes: proofRoutes(proofs, reports, setups),
    resume() {
      proofs.resume();
      reports.resume();
    },
    stop() {
      reports.stop();
      return proofs.stop();
    },
  };
}
