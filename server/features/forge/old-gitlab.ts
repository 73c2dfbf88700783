import { z } from 'zod';
import { pullRequest } from '@/lib/protocol/forge';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { guardedFetch, type Outgoing } from '@/server/sandbox/network/request';
import { type ForgeClient, forgeFailure, understood } from './old-client';
import type { Forge } from './types';

const mergeRequest = z
  .object({ iid: pullRequest.shape.number, web_url: pullRequest.shape.url })
  .transform(({ iid, web_url }) => ({ number: iid, url: web_url }));

/** GitLab would run a line such as "/merge" as a quick action, with the rights of the project's token. */
const withoutQuickActions = (text: string): string => text.replaceAll(/^\/(?=\w+(\s|$))/gm, '\\/');

export function gitlabClient(forge: Forge, outbound: Outbound): ForgeClient {
  const address = `${forge.apiUrl}/projects/${encodeURIComponent(forge.repository)}/merge_requests`;
  const headers = { authorization: `Bearer ${forge.token}`, 'content-type': 'application/json' };

  async function ask<Answer>(
    schema: z.ZodType<Answer>,
    url: string,
    init?: Partial<Outgoing>,
  ): Promise<Answer> {
    const answer = await guardedFetch(outbound)(url, { ...init, headers });
    const body: unknown = await answer.json().catch(() => undefined);
    if (!answer.ok) throw forgeFailure(forge, answer.status, body);
    return understood(forge, schema, body);
  }

  return {
    async findOpen({ head, base }) {
      const query = new URLSearchParams({ state: 'opened', source_branch: head, target_branch: base });
      return (await ask(z.array(mergeRequest), `${address}?${query.toString()}`))[0];
    },
    open({ head, base }, { title, description, draft }) {
      const body = JSON.stringify({
        source_branch: head,
        target_branch: base,
        title: draft ? `Draft: ${title}` : title,
        description: withoutQuickActions(description),
      });
      return ask(mergeRequest, address, { method: 'POST', body });
    },
  };
}
