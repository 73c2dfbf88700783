// Many live sessions on Docker, with a model that takes its time, and sockets that watch them.
import { setTimeout } from 'node:timers/promises';
import { cpuTime, type Figures, ms, percentile } from '@/bench/measure';
import { type Berth, startBerth } from '@/e2e/support/berth';
import type { SessionSocket } from '@/e2e/support/session-socket';
import { CALLS, createShop } from './berth-run';
import { memoryOf, totalPss } from './memory';
import { checkResults } from './requests';
import { type Conversation, startTimedModel, type TimedModel, turnaroundsOf } from './timed-model';
import { STEPS, TASK } from './workload';

const SESSIONS = 100;
const SOCKETS_EACH = 3;
const REPLY_MS = 3000;
const STAGGER_MS = 900;
const HOLD_MS = 5 * 60_000;
const SAMPLE_MS = 10_000;

/** The session's steps, and then those that change nothing, so that the first to start is still at work at the end. */
const PLAN = ((): number[] => {
  const all = STEPS.map((_, index) => index);
  const repeatable = all.filter(
    (index) => STEPS[index]?.tool !== 'edit' && !STEPS[index]?.expect?.startsWith('const limit'),
  );
  const needed = Math.ceil((HOLD_MS + SESSIONS * STAGGER_MS) / REPLY_MS);
  return [...all, ...repeatable, ...repeatable, ...repeatable].slice(0, needed);
})();

interface Live {
  id: string;
  conversation: Conversation;
  sockets: SessionSocket[];
}

async function start({ api }: Berth, model: TimedModel, projectId: string, index: number): Promise<Live> {
  await setTimeout(index * STAGGER_MS);
  const marker = `[session ${index}]`;
  // All end together, five minutes after the last has started.
  const length = Math.ceil((HOLD_MS + (SESSIONS - index) * STAGGER_MS) / REPLY_MS);
  const calls = PLAN.slice(0, length).flatMap((step) => CALLS[step] ?? []);
  const conversation = model.play({ marker, calls, delayMs: REPLY_MS, keepBodies: false });
  conversation.finish();
  const id = await api.createSession(projectId);
  await api.send(id, `${TASK} ${marker}`);
  return {
    id,
    conversation,
    sockets: await Promise.all(Array.from({ length: SOCKETS_EACH }, () => api.stream(id))),
  };
}

/** Throws unless every result is right and every socket got every event, in order. Gives the number of events. */
async function check({ api }: Berth, { id, conversation, sockets }: Live): Promise<number> {
  const { status, seq } = await api.untilIdle(id, 120_000);
  if (status !== 'idle') throw new Error(`A session ended as "${status}".`);
  const steps = PLAN.slice(0, conversation.steps.length - 1).flatMap((step) => STEPS[step] ?? []);
  checkResults('Berth', conversation.steps.at(-1)?.body, steps);
  for (const socket of sockets) {
    const end = await socket.frame('turn.ended');
    const seqs = socket.frames.flatMap((frame) => ('seq' in frame ? [frame.seq] : []));
    if (seqs.length < end.seq || seqs.some((each, index) => each !== index + 1))
      throw new Error('A socket lost an event.');
    await socket.close();
  }
  return seq;
}

async function measure(berth: Berth, model: TimedModel): Promise<Figures> {
  const projectId = await createShop(berth);
  const pssBefore = await totalPss(berth);
  const live = await Promise.all(
    Array.from({ length: SESSIONS }, (_, index) => start(berth, model, projectId, index)),
  );
  const [from, cpuBefore] = [performance.now(), cpuTime(berth)];
  const memory: number[] = [];
  while (performance.now() - from < HOLD_MS) {
    await setTimeout(SAMPLE_MS);
    memory.push(memoryOf(berth.pid, 'Rss'));
  }
  const cpuShare = (cpuTime(berth) - cpuBefore) / (performance.now() - from);
  await Promise.race([
    Promise.all(live.map(({ conversation }) => conversation.lastAsked)),
    setTimeout(120_000, undefined, { ref: false }),
  ]);
  let events = 0;
  for (const session of live) events += await check(berth, session);
  const pss = ((await totalPss(berth)) - pssBefore) / SESSIONS;

  const allLiveAt = Math.max(...live.map(({ conversation }) => conversation.steps[1]?.askedAt ?? Infinity));
  const all = live.flatMap(({ conversation }) =>
    turnaroundsOf(conversation).map((time, index) => ({
      time,
      allLive: (conversation.steps[index]?.answeredAt ?? 0) >= allLiveAt,
    })),
  );
  const spread = (steps: typeof all): string => {
    const times = steps.map(({ time }) => time);
    return `${[50, 95, 99].map((rank) => ms(percentile(times, rank))).join(', ')} (${times.length} steps)`;
  };
  const perMinute = 60_000 / SAMPLE_MS;
  const minutes = Array.from({ length: HOLD_MS / 60_000 }, (_, minute) =>
    percentile(memory.slice(minute * perMinute, (minute + 1) * perMinute), 50).toFixed(0),
  );
  const histories = minutes.map((_, minute) => {
    const middle = from + (minute + 0.5) * 60_000;
    const grown = live.map(({ conversation: { steps } }) => {
      const latest = steps.findLast(({ askedAt }) => askedAt <= middle);
      return (latest?.bytes ?? 0) - (latest ? (steps[0]?.bytes ?? 0) : 0);
    });
    return (grown.reduce((sum, bytes) => sum + bytes, 0) / 2 ** 20).toFixed(0);
  });
  return {
    'Steps, and events that each reached 3 sockets': `${all.length}, ${events}`,
    'Turnaround: median, p95, p99': spread(all),
    'The same, once all had their first result': spread(all.filter(({ allLive }) => allLive)),
    'The same, while sessions were still starting': spread(all.filter(({ allLive }) => !allLive)),
    'From the last start to its first result': `${((allLiveAt - from) / 1000).toFixed(0)} s`,
    "The server's RSS in each minute": `${minutes.join(', ')} MiB`,
    'What the histories had grown by then, as JSON': `${histories.join(', ')} MiB`,
    "The server's share of one core": `${(cpuShare * 100).toFixed(0)}%`,
    'More PSS per session, server and sandbox': `${pss.toFixed(0)} MiB`,
  };
}

export async function loadBench(): Promise<Figures> {
  const model = await startTimedModel();
  const berth = await startBerth({
    backend: 'docker',
    model,
    env: { BERTH_MAX_SANDBOXES: '120', BERTH_WARM_SANDBOXES: undefined },
  });
  return measure(berth, model).finally(() => berth.dispose().finally(() => model.close()));
}
