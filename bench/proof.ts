// What a proof of an unpushed commit takes beyond its checks' own time, on a prepared project: from the request until
// the result can be read. The project is that of the `prepared` benchmark.
import { z } from 'zod';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { postgresImage } from '@/e2e/support/postgres-image';
import { prove, untilPrepared } from '@/e2e/support/proofs';
import type { SetupChoices } from '@/lib/protocol/setup';
import { type Figures, ms, percentile } from './measure';
import { addProject, benchSubject, LIMIT_MS, networkSettings, type Subject } from './prepared';

const ROUNDS = 5;
const CHECKS = ['lint', 'types', 'tests'].map((name) => ({ name, command: 'test -s change.txt' }));

export async function proofBench(): Promise<Figures> {
  const subject = await benchSubject();
  const database = {
    name: 'db',
    image: await postgresImage(),
    env: { POSTGRES_PASSWORD: 'password' },
    ports: [5432],
  };
  const figures: Figures = {};
  try {
    for (const backend of ['docker', 'bubblewrap'] as const) {
      const berth = await startBerth({ backend, env: networkSettings() });
      try {
        const project = await addProject(berth, subject);
        figures[`${backend}: beyond three checks`] = await measure(berth, project, subject);
        if (backend === 'docker')
          figures['docker: the same with Postgres'] = await measure(berth, project, subject, [database]);
      } finally {
        await berth.dispose();
      }
    }
    return figures;
  } finally {
    subject.close?.();
  }
}

async function measure(
  { api }: Berth,
  project: string,
  { command }: Subject,
  services?: SetupChoices['services'],
): Promise<string> {
  await api.json(z.unknown(), 'PUT', `/projects/${project}/setup`, { command, services, checks: CHECKS });
  await untilPrepared(api, project, LIMIT_MS);
  const id = await api.createSession(project);
  const added: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await api.request('PUT', `/sessions/${id}/file?path=change.txt`, Buffer.from(`Round ${round}`));
    await api.json(z.unknown(), 'POST', `/sessions/${id}/publish/commit`, { message: 'Change' });
    const began = performance.now();
    const proof = await prove(api, id);
    const took = performance.now() - began;
    if (proof.status !== 'passed' || !proof.prepared)
      throw new Error(`The proof gave: ${JSON.stringify(proof)}`);
    added.push(proof.checks.reduce((rest, { durationMs = 0 }) => rest - durationMs, took));
  }
  await api.request('DELETE', `/sessions/${id}`);
  return `median ${ms(percentile(added, 50))}, slowest ${ms(Math.max(...added))}`;
}
