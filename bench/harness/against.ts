// The step's turnaround, against another build of Berth in the same run.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Figures, ms, percentile } from '@/bench/measure';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { CALLS, createShop, runBerth } from './berth-run';
import { checkResults } from './requests';
import { startTimedModel, turnaroundsOf } from './timed-model';
import { STEPS } from './workload';

const ROUNDS = 30;

interface Build {
  berth: Berth;
  projectId: string;
  rounds: number[][];
}

export async function againstBench(): Promise<Figures> {
  const folder = process.env.BERTH_BENCH_OTHER;
  if (!folder) return { Skipped: 'BERTH_BENCH_OTHER names no other checkout.' };
  const other = resolve(process.env.INIT_CWD ?? '.', folder, 'dist', 'berth.js');
  if (!existsSync(other)) throw new Error(`${other} is missing. Run \`npm run build\` in that checkout.`);

  const model = await startTimedModel();
  const started: Berth[] = [];
  const enter = async (program?: string): Promise<Build> => {
    const berth = await startBerth({ backend: 'docker', model, program });
    started.push(berth);
    return { berth, projectId: await createShop(berth), rounds: [] };
  };
  try {
    const [ours, theirs] = [await enter(), await enter(other)];
    // The first two rounds are not counted, and the builds take turns to go first.
    for (let round = -2; round < ROUNDS; round++) {
      for (const { berth, projectId, rounds } of round % 2 === 0 ? [ours, theirs] : [theirs, ours]) {
        const script = { marker: `[run ${round} at ${berth.url}]`, calls: CALLS };
        const { conversation } = await runBerth(berth, projectId, model, script);
        checkResults('Berth', conversation.steps.at(-1)?.body ?? Buffer.alloc(0), STEPS);
        if (round >= 0) rounds.push(turnaroundsOf(conversation));
      }
    }
    const compared = (of: (times: number[]) => number): string => {
      const [here, there] = [ours.rounds.map(of), theirs.rounds.map(of)];
      const ratios = here.map((time, round) => time / (there[round] ?? Number.NaN));
      const [low, middle, high] = [25, 50, 75].map((rank) => percentile(ratios, rank).toFixed(2));
      return `${middle} × (quartiles ${low} and ${high}), ${ms(percentile(here, 50))} against ${ms(percentile(there, 50))}`;
    };
    return {
      'Turnaround, median': compared((times) => percentile(times, 50)),
      'Turnaround, mean': compared((times) => times.reduce((sum, time) => sum + time, 0) / times.length),
      'Turnaround, p95': compared((times) => percentile(times, 95)),
    };
  } finally {
    for (const berth of started) await berth.dispose();
    model.close();
  }
}
