import { z } from 'zod';
import { type Author, authorOf, type User } from '@/lib/protocol/accounts';
import {
  type BaseEntry,
  baseEntry,
  changedFiles,
  MAX_BASE_FILE_BYTES,
  newComment,
  newReview,
  newWidening,
  planEdit,
  type PlanState,
  planState,
  planVersion,
} from '@/lib/protocol/plans';
import type { Core } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { detectEncoding } from '@/server/platform/encoding';
import { notFound, Refusal } from '@/server/platform/refusal';
import type { MirrorObjects, TreeEntry } from '@/server/projects/mirror-objects';
import { changedFilesOf } from './mentions';
import { approvedPaths, approvedTexts, readPlan } from './plan';
import { Review } from './review';
import { askForWiderPaths } from './widening';

type Dependencies = Pick<Core, 'database' | 'sessions' | 'projects'>;

export function planRoutes({ database, sessions, projects }: Dependencies): Route[] {
  const reviewOf = (id: string): Review => new Review(database, sessions.get(id));
  const act = (id: string, user: User, step: (review: Review, person: Author) => void): PlanState => {
    step(reviewOf(id), authorOf(user));
    return reviewOf(id).stateFor(user);
  };

  return [
    defineRoute('get', '/sessions/{id}/plan', {
      summary: 'The newest version of the plan, and its review so far; 404 before the agent has sent one',
      access: 'session:review',
      response: planState,
      handle: ({ user, params }) => reviewOf(params.id).stateFor(user),
    }),
    defineRoute('get', '/sessions/{id}/plan/versions/{version}', {
      summary: 'The text of one version of the plan',
      access: 'session:review',
      response: planVersion,
      handle({ params }) {
        const version = Number(params.version);
        return { version, text: reviewOf(params.id).text(version) };
      },
    }),
    defineRoute('post', '/sessions/{id}/plan/versions', {
      summary: 'Edit the plan under review, which makes a new version; 409 for an old version',
      access: 'session:review',
      body: planEdit,
      response: planState,
      handle: ({ user, params, body }) => act(params.id, user, (review, person) => review.edit(body, person)),
    }),
    defineRoute('post', '/sessions/{id}/plan/comments', {
      summary: 'Comment on the plan or on some of its lines; the agent receives it',
      description:
        '409 once the plan is approved or plan mode has ended. A comment cannot be changed or deleted.',
      access: 'session:review',
      body: newComment,
      response: planState,
      handle: ({ user, params, body }) =>
        act(params.id, user, (review, person) => review.comment(body, person)),
    }),
    defineRoute('post', '/sessions/{id}/plan/reviews', {
      summary: 'Approve the plan, request changes or reject it; 409 for an old version',
      access: 'session:review',
      body: newReview,
      response: planState,
      handle: ({ user, params, body }) =>
        act(params.id, user, (review, person) => review.judge(body, person)),
    }),
    defineRoute('post', '/sessions/{id}/plan/widenings', {
      summary: "Ask the plan's reviewers for more paths than they approved",
      description:
        'It makes a new version, which needs as many approvals as the plan, and those of the caller and the owner ' +
        'count only where none are required. Until then the approved paths hold, and the agent works on. Stop ' +
        'withdraws it. 409 during another review, in plan mode, and where the plan covers these paths already. ' +
        "A glob has `*`, `?`, `**`, `[a-z]` and `{a,b}`, and starts at the repository's root. A folder covers " +
        'all that is in it.',
      access: 'session:drive',
      body: newWidening,
      response: planState,
      handle({ user, params, body }) {
        askForWiderPaths(database, sessions.get(params.id), body, authorOf(user));
        return reviewOf(params.id).stateFor(user);
      },
    }),
    defineRoute('get', '/sessions/{id}/plan/base', {
      summary: "A folder or a file of the commit that the session started from, for the plan's reviewers",
      description: "A file's text is given up to 1 MB.",
      access: 'session:review',
      query: z.object({ path: z.string().max(4096).default('') }),
      response: baseEntry,
      handle: ({ session, query }) =>
        readBase(projects.objects(session.projectId), session.baseCommit, query.path),
    }),
    defineRoute('get', '/sessions/{id}/plan/changes', {
      summary: 'The files that the session has changed, and whether an approved plan names each',
      description:
        'At most 1,000. A plan names a file by its path, or by its name if no other file has that; `src/` ' +
        'and `src/*.js` name its folder.',
      access: 'session:view',
      response: changedFiles,
      handle({ session }) {
        const plan = readPlan(database, session.id);
        const approved = approvedTexts(plan);
        if (approved.length === 0)
          throw new Refusal(409, 'not_approved', 'No plan of this session is approved.');
        const { workspace } = sessions.get(session.id);
        return changedFilesOf(workspace, session.baseCommit, approved.join('\n'), approvedPaths(plan));
      },
    }),
  ];
}

// What a plan's reviewers may read of a private session's code. It comes from the mirror, never from the workspace.

/** A link is not followed: it reads as the path that it names. */
async function readBase(objects: MirrorObjects, commit: string | null, path: string): Promise<BaseEntry> {
  if (commit === null) return { kind: 'folder', entries: [] };
  let at: TreeEntry = { path: '', kind: 'folder', id: commit, bytes: 0 };
  for (const name of path.split('/').filter(Boolean)) {
    const inside: TreeEntry[] = at.kind === 'folder' ? await objects.list(at.id) : [];
    const next = inside.find((entry) => entry.path === name);
    if (!next) throw notFound('file');
    at = next;
  }
  if (at.kind === 'folder') {
    const entries = (await objects.list(at.id)).map(({ path: name, kind }) => ({
      name,
      folder: kind === 'folder',
    }));
    return { kind: 'folder', entries: entries.sort((a, b) => Number(b.folder) - Number(a.folder)) };
  }
  const [bytes] = at.bytes > MAX_BASE_FILE_BYTES ? [] : await objects.read([at.id]);
  return { kind: 'file', text: (bytes && detectEncoding(bytes)?.decode(bytes)) ?? null };
}
