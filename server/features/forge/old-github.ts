import { request } from '@octokit/request';
import { z } from 'zod';
import { pullRequest } from '@/lib/protocol/forge';
import { packageVersion } from '@/server/platform/package-files';
import { Refusal } from '@/server/platform/refusal';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { guardedFetch } from '@/server/sandbox/network/request';
import { type ForgeClient, forgeFailure, understood } from './old-client';
import type { Forge } from './types';

const pull = z
  .object({ number: pullRequest.shape.number, html_url: pullRequest.shape.url })
  .transform(({ number, html_url }) => ({ number, url: html_url }));
const refused = z.object({ response: z.object({ status: z.number(), data: z.unknown() }) });

/** Octokit for this forge, github.com or Enterprise, behind the address guard. */
export function octokitFor({ apiUrl, token }: Forge, outbound: Outbound): typeof request {
  return request.defaults({
    baseUrl: apiUrl,
    headers: { authorization: token && `Bearer ${token}`, 'user-agent': `berth/${packageVersion()}` },
    request: { fetch: guardedFetch(outbound) },
  });
}

/** Turns what Octokit throws into a `Refusal`. */
export function githubFailure(forge: Forge, error: unknown): unknown {
  if (error instanceof Error && error.cause instanceof Refusal) return error.cause;
  const response = refused.safeParse(error).data?.response;
  return response ? forgeFailure(forge, response.status, response.data) : error;
}

export function githubClient(forge: Forge, outbound: Outbound): ForgeClient {
  const octokit = octokitFor(forge, outbound);
  const [owner = '', repo = ''] = forge.repository.split('/').slice(-2);
  const fail = (error: unknown): never => {
    throw githubFailure(forge, error);
  };
  return {
    async findOpen({ head, base }) {
      const query = { owner, repo, head: `${owner}:${head}`, base, state: 'open' } as const;
      const { data } = await octokit('GET /repos/{owner}/{repo}/pulls', query).catch(fail);
      return understood(forge, z.array(pull), data)[0];
    },
    async open(branches, { title, description, draft }) {
      const fields = { owner, repo, ...branches, title, body: description, draft };
      const { data } = await octokit('POST /repos/{owner}/{repo}/pulls', fields).catch(fail);
      return understood(forge, pull, data);
    },
  };
}
