// Replays 100,000 generated calls in 500 sessions against 30 rules and four proposed ones, and probes the server
// meanwhile. Half of the calls are shell lines. A proposal that bears on most calls would cost more.
import { setTimeout } from 'node:timers/promises';
import { say, startScriptedModel } from '@/e2e/model/scripted-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { RuleSet } from '@/lib/protocol/permissions';
import { replayResult } from '@/lib/protocol/replay';
import type { Database } from '@/server/db/database';
import { saveRuleSet } from '@/server/db/rule-sets';
import { findSession, insertSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { newId } from '@/server/platform/ids';
import { checkHealth, cpuTime, type Figures, ms, percentile, seed, slowdown, timed } from './measure';
import { pastCall } from './past-calls';

const SESSIONS = 500;
const CALLS_PER_SESSION = 200;
const RUNS = 3;
const POLL_MS = 5;

const commands = (list: string): string[] => list.split(', ').map((prefix) => `Bash(${prefix}:*)`);

const ORGANISATION: RuleSet = {
  allow: commands('git status, git diff, git log, git add, ls, wc, jq, sort, head, tail'),
  ask: [...commands('git push, npm publish, docker, kubectl'), 'Edit(/.github/**)'],
  deny: [
    ...commands('sudo, ssh, terraform apply'),
    'Read(.env)',
    'Read(**/*.pem)',
    'Read(~/.ssh/**)',
    'Edit(/vendor/**)',
  ],
};
const PROJECT: RuleSet = {
  allow: [
    ...commands('npm test, npm run build, npm run lint, make'),
    'Edit(/src/**)',
    'WebFetch(domain:example.org)',
  ],
  ask: ['Edit(package.json)'],
  deny: ['Read(/secrets/**)'],
};
const PROPOSED: RuleSet = {
  allow: [...ORGANISATION.allow, 'Bash(git commit:*)', 'WebFetch(domain:*.example.com)'],
  ask: [...ORGANISATION.ask, 'Edit(/migrations/**)'],
  deny: [...ORGANISATION.deny, 'Bash(curl:*)'],
};

/** Writes through the real log, as sessions like `templateId` would have. Every fifth has rules of its own. */
function fill(database: Database, templateId: string): void {
  const template = findSession(database, templateId);
  if (!template) throw new Error('The session to copy is missing.');
  saveRuleSet(database, { layer: 'organisation' }, ORGANISATION);
  saveRuleSet(database, { layer: 'project', id: template.projectId }, PROJECT);
  for (let index = 0; index < SESSIONS; index++) {
    const session = insertSession(database, { ...template, id: newId(), sandboxId: newId() });
    const own = { allow: [`Bash(./task-${index}.sh:*)`], ask: [], deny: [] };
    if (index % 5 === 0) saveRuleSet(database, { layer: 'session', id: session.id }, own);
    const calls = Array.from({ length: CALLS_PER_SESSION }, (_, n) =>
      pastCall(index * CALLS_PER_SESSION + n),
    );
    new SessionLog(database, session).append(MAIN_AGENT, calls.flat());
  }
}

async function measure(berth: Berth): Promise<Figures> {
  const { api } = berth;
  const live = await api.createSession(await api.createProject({ 'a.txt': 'alpha' }));
  await api.readFile(live, 'a.txt');
  await seed(berth, (database) => fill(database, live));

  const replay = () => api.json(replayResult, 'POST', '/organisation/rules/replay', { rules: PROPOSED });
  const { judged, changes } = await replay();
  if (judged !== SESSIONS * CALLS_PER_SESSION) throw new Error(`Only ${judged} calls were replayed.`);
  const cpuBefore = cpuTime(berth);
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) times.push(await timed(replay));
  const cpu = (cpuTime(berth) - cpuBefore) / RUNS;

  const turn = async (): Promise<void> => {
    await api.send(live, 'Hello.');
    for (let status = 'running'; status !== 'idle'; ) {
      await setTimeout(POLL_MS);
      ({ status } = await api.session(live));
      if (status === 'error') throw new Error('The live turn failed.');
    }
  };
  return {
    'Calls replayed, and changed': `${judged}, ${changes.reduce((sum, { count }) => sum + count, 0)}`,
    [`Time, median of ${RUNS}`]: ms(percentile(times, 50)),
    "The server's CPU time, mean": ms(cpu),
    ...(await slowdown('/health meanwhile', () => checkHealth(berth), replay)),
    ...(await slowdown('A live turn meanwhile', turn, replay)),
  };
}

export async function replayBench(): Promise<Figures> {
  const model = await startScriptedModel();
  model.otherwise(say('Hello.'));
  const berth = await startBerth({ model });
  try {
    return await measure(berth);
  } finally {
    await berth.dispose();
    await model.close();
  }
}
