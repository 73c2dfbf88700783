import { Readable } from 'node:stream';
import { z } from 'zod';
import type { User } from '@/lib/protocol/accounts';
import {
  downloadFormat,
  newCommit,
  newDecision,
  newFastForward,
  newPullRequest,
  newPush,
  newUpdate,
  publication,
  template,
} from '@/lib/protocol/publishing';
import { requireProject } from '@/server/auth/access';
import type { SessionRow } from '@/server/db/sessions';
import { defineRoute, type Route } from '@/server/http/route';
import { Publishing, type PublishingServices } from './publishing';

const MEDIA_TYPES = { patch: 'text/x-diff', zip: 'application/zip' };

export function publishingRoutes(services: PublishingServices): Route[] {
  const { database, projects } = services;
  const publishing = ({ session, user }: { session: SessionRow; user: User }): Publishing =>
    new Publishing(services, session, user);

  return [
    defineRoute('get', '/sessions/{id}/publish', {
      summary:
        'List what is uncommitted and what a push would take, and say how far the base branch has moved',
      description: 'It lists 1,000 commits and 2,000 files, and counts and scans the rest.',
      access: 'session:view',
      query: z.object({ fetch: z.stringbool().default(false).describe('Asks the remote first') }),
      response: publication,
      async handle(input) {
        const warning = input.query.fetch ? await projects.refresh(input.session.projectId) : undefined;
        return publishing(input).publication(warning);
      },
    }),
    defineRoute('post', '/sessions/{id}/publish/commit', {
      summary: 'Commit some files, or every change, which also finishes a merge',
      description:
        'During a merge it is refused until each conflict is decided: in text when its markers are gone, ' +
        'and otherwise when a side is kept or the file is edited, deleted or staged.',
      access: 'session:drive',
      body: newCommit,
      response: publication,
      handle: (input) => publishing(input).commit(input.body),
    }),
    defineRoute('post', '/sessions/{id}/publish/update', {
      summary: 'Merge the base branch into the workspace, or rebase onto it; conflicts leave the merge open',
      description:
        'It needs committed work, and no agent in a turn. With `branch` it merges what others pushed to ' +
        "the session's own branch. A rebase begins as that merge, so its conflicts are settled once; the commit " +
        'that finishes it then replays up to 500 commits, ending at the same files. 409 `base_rewritten` if they ' +
        'include some that a force-push dropped from the base.',
      access: 'session:drive',
      body: newUpdate,
      response: publication,
      handle: (input) => publishing(input).update(input.body),
    }),
    defineRoute('post', '/sessions/{id}/publish/update/abandon', {
      summary: 'Abandon the open merge',
      description: 'The files as they were stay in `refs/berth/abandoned`.',
      access: 'session:drive',
      response: publication,
      handle: (input) => publishing(input).abandonMerge(),
    }),
    defineRoute('post', '/sessions/{id}/publish/update/decide', {
      summary: 'Keep one side of a conflict that has no markers',
      access: 'session:drive',
      body: newDecision,
      response: publication,
      handle: (input) => publishing(input).decide(input.body),
    }),
    defineRoute('post', '/sessions/{id}/publish/update/hand-over', {
      summary: "Ask the agent to resolve the open merge's conflicts",
      access: 'session:drive',
      handle: (input) => publishing(input).handOverConflicts(),
    }),
    defineRoute('post', '/sessions/{id}/publish/push', {
      summary: "Push the workspace's commits to the session's branch",
      description:
        'It fetches first. 409 `not_listed` if the workspace is no longer at `commit`, or the branch ' +
        'would get a commit that is not in `listed`; without them, the list from just before the fetch ' +
        'counts. 409 `findings` for secrets, conflict markers and files over 20 MB, unless their ids are ' +
        'in `overrule`. 409 also while the plan lacks required approvals, `outside_plan` for files that it does ' +
        "not cover, and `default_branch` if the session's has become that. After a rebase it replaces the " +
        'commits that were rebased, and gives `branch_moved` if the branch has any others. For a branch that the ' +
        "session did not make, the project's credential gets `protected_branch` if the forge protects it, and " +
        'where no forge can say, if anyone but a maintainer sends `replacing`.',
      access: 'session:drive',
      body: newPush,
      response: publication,
      handle: (input) => publishing(input).push(input.body),
    }),
    defineRoute('get', '/sessions/{id}/publish/templates', {
      summary: "List the pull-request templates of the project's default branch",
      description:
        'From where the forge looks: `pull_request_template` as a file or a folder in `.github`, `docs` or the ' +
        "root; GitLab's `.gitlab/merge_request_templates`; for Gitea also `.gitea` and `.forgejo`, and forms in YAML.",
      access: 'session:view',
      response: z.object({ templates: z.array(template) }),
      handle: async (input) => ({ templates: await publishing(input).templates() }),
    }),
    defineRoute('post', '/sessions/{id}/publish/pull-request', {
      summary: 'Open a pull request or merge request for the pushed branch, unless one is open',
      description:
        "A title or description that holds a secret is refused. GitLab's quick actions, such as `/merge`, " +
        'are escaped. The plan, the proof and a link to the session follow the description.',
      access: 'session:drive',
      body: newPullRequest,
      response: publication,
      handle: (input) => publishing(input).openPullRequest(input.body),
    }),
    defineRoute('post', '/sessions/{id}/publish/fast-forward', {
      summary: 'As a maintainer of a project with no remote, move its default branch up to the pushed branch',
      access: 'session:drive',
      body: newFastForward,
      response: publication,
      handle(input) {
        // The default branch holds the repository's rules.
        requireProject(database, input.user, input.session.projectId, 'manage');
        return publishing(input).fastForward(input.body.commit);
      },
    }),
    defineRoute('get', '/sessions/{id}/publish/download', {
      summary: 'Download the work, committed or not, as a patch against the base or a zip of the files',
      description:
        'Up to 500 MB. A zip has no submodules, and a patch has LFS pointers without their content.',
      access: 'session:drive',
      query: z.object({ format: downloadFormat }),
      response: 'bytes',
      async handle(input) {
        const { format } = input.query;
        const file = await publishing(input).download(format);
        const headers = {
          'content-type': MEDIA_TYPES[format],
          'content-disposition': `attachment; filename="${input.session.branch.replaceAll(/[^\w.-]/g, '-')}.${format}"`,
        };
        return new Response(Readable.toWeb(file.createReadStream()), { headers });
      },
    }),
  ];
}
