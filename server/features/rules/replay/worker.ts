// A replay's thread, bundled as dist/replay.js. In WAL mode its reading holds up no writer.
import { parentPort, workerData } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { pastDecisions } from './past-decisions';
import { type Cohort, type Proposal, replay } from './replay';

export interface ReplayJob {
  databaseFile: string;
  proposal: Proposal;
  cohorts: Cohort[];
}

const { databaseFile, proposal, cohorts }: ReplayJob = workerData;
const client = new Sqlite(databaseFile, { readonly: true });
try {
  parentPort?.postMessage(replay(proposal, cohorts, pastDecisions(drizzle(client))));
} finally {
  client.close();
}
