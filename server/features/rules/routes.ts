import { buffer } from 'node:stream/consumers';
import { replayRequest, replayResult } from '@/lib/protocol/replay';
import {
  parsedSettings,
  ruleCheck,
  ruleCheckResult,
  ruleDraft,
  ruleReview,
  rulesChange,
  ruleTrial,
  savedRules,
  trialResult,
} from '@/lib/protocol/rules';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { RuleOwner } from '@/server/db/rule-sets';
import { findSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import type { Mcp } from '@/server/features/mcp';
import { defineRoute, type Route } from '@/server/http/route';
import { judge } from '@/server/permissions/judge';
import { requireParsable } from '@/server/permissions/rule-book';
import { MAX_SETTINGS_BYTES, readSettingsFile } from '@/server/permissions/settings-file';
import { reviewDraft, tryCall } from './drafts';
import type { Replays } from './replay/replays';

const LAYERS = [
  { layer: 'organisation', path: '/organisation/rules', read: 'user', write: 'admin' },
  { layer: 'project', path: '/projects/{id}/rules', read: 'project:view', write: 'project:manage' },
  { layer: 'session', path: '/sessions/{id}/rules', read: 'session:view', write: 'session:drive' },
] as const;

type Services = Pick<Core, 'database' | 'ruleBook'> & { mcp: Mcp };

export function ruleRoutes(services: Services): Route[] {
  const { tools } = services.ruleBook;
  return [
    ...LAYERS.flatMap((layer) => layerRoutes(services, layer)),
    defineRoute('post', '/rules/check', {
      summary: 'Judge a call by the given rules alone',
      access: 'user',
      body: ruleCheck,
      response: ruleCheckResult,
      handle({ body: { rules, tool, input } }) {
        const { decision, rule } = judge(
          { tool, input, cwd: WORKSPACE, touches: tools.touchesOf(tool, input) },
          requireParsable({ project: rules }),
        );
        return { decision, rule: rule?.text ?? null };
      },
    }),
    defineRoute('post', '/rules/parse', {
      summary: 'Read the rules of a settings.json',
      access: 'user',
      body: 'bytes',
      maxBodyBytes: MAX_SETTINGS_BYTES,
      response: parsedSettings,
      async handle({ body }) {
        const { rules, warnings } = readSettingsFile(await buffer(body), tools.names);
        return { rules, warnings };
      },
    }),
  ];
}

function layerRoutes(
  { database, ruleBook, mcp }: Services,
  { layer, path, read, write }: (typeof LAYERS)[number],
): Route[] {
  const ownerOf = ({ id }: { id: string }): RuleOwner =>
    layer === 'organisation' ? { layer } : { layer, id };
  return [
    defineRoute('get', path, {
      summary: `Show the ${layer}'s rules`,
      access: read,
      response: savedRules,
      handle: ({ params }) => ruleBook.get(ownerOf(params)),
    }),
    defineRoute('put', path, {
      summary: `Replace the ${layer}'s rules; 400 names a rule that cannot be parsed`,
      description:
        'It replaces all three lists. 409 if `version` is stale; without one it overwrites whatever is there. ' +
        'Without `maintainerOnly`, the ask rules that stay keep their mark.',
      access: write,
      body: rulesChange,
      response: savedRules,
      handle({ params, body, user }) {
        ruleBook.save(ownerOf(params), body, user.id);
        return ruleBook.get(ownerOf(params));
      },
    }),
    defineRoute('post', `${path}/review`, {
      summary: `Find what cannot be parsed or can never fire in a draft of the ${layer}'s rules`,
      access: read,
      body: ruleDraft,
      response: ruleReview,
      handle: async ({ params, body }) => ({
        notes: reviewDraft(
          body.rules,
          layer,
          await ruleBook.layersAround(ownerOf(params)),
          ruleBook.tools.names,
        ),
      }),
    }),
    defineRoute('post', `${path}/test`, {
      summary: `Judge a call by a draft of the ${layer}'s rules, the layers around it and a mode`,
      access: read,
      body: ruleTrial,
      response: trialResult,
      async handle({ params, body, user }) {
        const layers = await ruleBook.layersAround(ownerOf(params));
        const session = layer === 'session' ? findSession(database, params.id) : undefined;
        const projectId = layer === 'project' ? params.id : session?.projectId;
        return tryCall(body, requireParsable({ ...layers, [layer]: body.rules }), {
          touches:
            ruleBook.tools.touchesOf(body.tool, body.input) ??
            (await mcp.touchesOf(body.tool, projectId, user)),
          readOnly: session?.readOnly,
          offline: session?.offline,
        });
      },
    }),
  ];
}

export function replayRoutes({ replays }: { replays: Replays }): Route[] {
  const shapes = { body: replayRequest, response: replayResult };
  return [
    defineRoute('post', '/organisation/rules/replay', {
      summary: 'Which past calls these organisation rules would decide differently; saves nothing',
      description:
        "Each call is judged by today's rules and by these, in the mode that it ran in. One replay runs " +
        'at a time and eight may wait; the next gets 429.',
      access: 'admin',
      ...shapes,
      handle: ({ user, body, request }) => replays.run({ user, rules: body.rules }, request.signal),
    }),
    defineRoute('post', '/projects/{id}/rules/replay', {
      summary: "Which of the project's past calls these rules would decide differently; saves nothing",
      description:
        'Calls in sessions that you may not see are only counted. One replay runs at a time and eight may ' +
        'wait; the next gets 429.',
      access: 'project:manage',
      ...shapes,
      handle: ({ user, project, body, request }) =>
        replays.run({ user, projectId: project.id, rules: body.rules }, request.signal),
    }),
  ];
}
