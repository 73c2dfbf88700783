import { createServer, type ServerResponse } from 'node:http';
import { z } from 'zod';
import { networkPolicy } from '@/lib/protocol/network';
import { preparedWorkspace } from '@/lib/protocol/prepared';
import { type Proof, proof, proofList } from '@/lib/protocol/proofs';
import type { ApiClient } from './api-client';
import { listen } from './listen';
import { until } from './until';

const HOST = '127.0.0.2';

export async function proofsOf(api: ApiClient, sessionId: string): Promise<Proof[]> {
  return (await api.json(proofList, 'GET', `/sessions/${sessionId}/proofs`)).proofs;
}

/** Waits until the session has a proof and none is running, and gives the last. */
export function lastProof(api: ApiClient, sessionId: string): Promise<Proof> {
  return until('the proofs to end', async () => {
    const proofs = await proofsOf(api, sessionId);
    return proofs.every(({ status }) => status !== 'running') && proofs.at(-1);
  });
}

export async function prove(api: ApiClient, sessionId: string): Promise<Proof> {
  await api.json(proof, 'POST', `/sessions/${sessionId}/proofs`, {});
  return lastProof(api, sessionId);
}

export async function untilPrepared(api: ApiClient, projectId: string, limitMs?: number): Promise<void> {
  const answer = z.object({ prepared: preparedWorkspace });
  await until(
    'the preparation',
    async () => {
      const { prepared } = await api.json(answer, 'GET', `/projects/${projectId}/setup`);
      if (prepared.status === 'failed') throw new Error(`${prepared.failure}\n${prepared.log}`);
      return prepared.status === 'ready';
    },
    limitMs,
  );
}

export interface Turnstile {
  /** It succeeds once the turnstile is open. */
  command: string;
  /** How many checks have come. */
  arrivals: number;
  /** Lets the project's proofs reach it. Takes an admin. */
  allow(api: ApiClient, projectId: string): Promise<void>;
  open(): void;
  shut(): void;
  close(): void;
}

/** A listener at which checks wait for as long as a test wants. It starts shut. */
export async function startTurnstile(): Promise<Turnstile> {
  let waiting: ServerResponse[] | undefined = [];
  const server = createServer((_request, response) => {
    turnstile.arrivals++;
    if (waiting) waiting.push(response);
    else response.end();
  });
  const turnstile: Turnstile = {
    command: `curl --silent --fail http://${HOST}:${await listen(server, HOST)}/`,
    arrivals: 0,
    async allow(api, projectId) {
      const { privateHosts } = await api.json(networkPolicy, 'GET', '/installation/network');
      await api.request('PUT', '/installation/network', {
        privateHosts: [...new Set([...privateHosts, HOST])],
      });
      const rules = { allow: [`WebFetch(domain:${HOST})`], ask: [], deny: [] };
      await api.request('PUT', `/projects/${projectId}/rules`, rules);
    },
    open() {
      for (const response of waiting ?? []) response.end();
      waiting = undefined;
    },
    shut: () => void (waiting ??= []),
    close: () => server.close().closeAllConnections(),
  };
  return turnstile;
}
