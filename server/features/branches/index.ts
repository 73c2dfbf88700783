import { z } from 'zod';
import { branchPattern, openPull, USUAL_PATTERN } from '@/lib/protocol/branches';
import { recordAudit } from '@/server/db/audit';
import { upsert } from '@/server/db/database';
import type { Core, Feature } from '@/server/feature';
import { forgeClient, forgeOf } from '@/server/features/forge';
import { defineRoute } from '@/server/http/route';
import { patternOf } from './beginning';
import { requirePattern } from './names';
import { branchPatterns } from './tables';

export { beginningOf } from './beginning';

/** Names a session's branch, or lets it carry on one that exists. */
export function branchesFeature(core: Core): Feature {
  const { database, projects } = core;
  const routes = [
    defineRoute('get', '/projects/{id}/branch-pattern', {
      summary: "Show how the project names new sessions' branches",
      access: 'project:view',
      response: branchPattern,
      handle: ({ project }) => ({ pattern: patternOf(database, project.id) }),
    }),
    defineRoute('put', '/projects/{id}/branch-pattern', {
      summary: "Say how the project names new sessions' branches",
      description:
        "A part that a session lacks is left out, and a name that is taken gets the session's id. While the " +
        "remote has no commits, Berth's own pattern serves.",
      access: 'project:manage',
      body: branchPattern,
      response: branchPattern,
      handle({ project: { id: projectId }, body, user: person }) {
        const pattern = body.pattern || USUAL_PATTERN;
        requirePattern(pattern);
        database.transaction(() => {
          upsert(database, branchPatterns, { projectId, pattern });
          const action = 'branch-pattern.changed';
          recordAudit(database, { category: 'settings', action, subject: pattern, person, projectId });
        });
        return { pattern };
      },
    }),
    defineRoute('get', '/projects/{id}/open-pulls', {
      summary: 'List the open pull requests that a session can carry on',
      description: 'Of the 100 newest, those that come neither from a fork nor from the default branch.',
      access: 'project:view',
      response: z.object({ pulls: z.array(openPull) }),
      async handle({ project: { id } }) {
        const forge = forgeOf(core, id);
        const open = forge ? await forgeClient(core, id, forge).openPulls() : [];
        const { defaultBranch } = projects.mirrorOf(id);
        const pulls = open
          .filter(({ fork, head }) => !fork && head.branch !== defaultBranch)
          .map(({ number, title, head, base }) => ({
            number,
            title,
            branch: head.branch,
            base: base.branch,
          }));
        return { pulls: pulls.sort((a, b) => b.number - a.number) };
      },
    }),
  ];
  return { routes };
}
