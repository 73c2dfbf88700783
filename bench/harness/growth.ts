// Whether Berth slows down as a session grows long, or as an installation grows old.
import { z } from 'zod';
import { type Figures, ms, percentile, seed, timed } from '@/bench/measure';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { findSession, insertSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { newId } from '@/server/platform/ids';
import { CALLS, createShop, runBerth } from './berth-run';
import { checkResults } from './requests';
import { startTimedModel, type TimedModel, turnaroundsOf } from './timed-model';
import { STEPS } from './workload';

const LONG = 600;
const WINDOW = 50;
const [FEW, MANY] = [10, 10_000];
const [STARTS, LISTINGS] = [5, 50];

/** What a bare client takes to serialise this request and send it to the same model. */
async function sendingTime(model: TimedModel, body: Buffer): Promise<number> {
  const request: unknown = JSON.parse(body.toString().replaceAll('"input_schema"', '"schema"'));
  const times: number[] = [];
  while (times.length < WINDOW) {
    const send = async (): Promise<unknown> =>
      (await fetch(`${model.url}/v1/messages`, { method: 'POST', body: JSON.stringify(request) })).text();
    times.push(await timed(send));
  }
  return percentile(times, 50);
}

async function longSession(berth: Berth, model: TimedModel, projectId: string): Promise<Figures> {
  const read = STEPS.findIndex(({ tool }) => tool === 'read');
  const repeated = <Item>(list: Item[]): Item[] =>
    Array.from({ length: LONG }).flatMap(() => list[read] ?? []);
  // The same call again and again would pause the agent.
  const calls = repeated(CALLS).map(({ name, input }, n) => ({ name, input: { ...input, limit: 1000 + n } }));
  await runBerth(berth, projectId, model, {
    marker: '[warming up]',
    calls: calls.slice(0, LONG / 3),
  });
  const { conversation } = await runBerth(berth, projectId, model, {
    marker: '[long]',
    calls,
  });
  checkResults('Berth', conversation.steps.at(-1)?.body, repeated(STEPS));

  const figures: Figures = {};
  for (const end of [WINDOW + 10, LONG]) {
    const body = conversation.steps[end - WINDOW / 2]?.body ?? Buffer.alloc(0);
    const step = percentile(turnaroundsOf(conversation).slice(end - WINDOW, end), 50);
    const sending = await sendingTime(model, body);
    figures[`Steps ${end - WINDOW + 1} to ${end}, ${(body.length / 1024).toFixed(0)} KiB`] =
      `${ms(step)}; sending alone ${ms(sending)}; the rest ${ms(step - sending)}`;
  }
  return figures;
}

async function withSessions(
  berth: Berth,
  templateId: string,
  count: number,
): Promise<Record<string, number>> {
  await seed(berth, (database) => {
    const template = findSession(database, templateId);
    for (let made = 0; template && made < count; made++) {
      const row = insertSession(database, {
        ...template,
        id: newId(),
        sandboxId: newId(),
        updatedAt: new Date(made * 1000).toISOString(),
      });
      const notices = Array.from(
        { length: 10 },
        () => ({ type: 'notice.posted', level: 'info', text: 'Old news.' }) as const,
      );
      new SessionLog(database, row).append('main', notices);
    }
  });
  const { projectId } = await berth.api.session(templateId);
  const median = async (work: () => Promise<unknown>, before?: () => Promise<unknown>): Promise<number> => {
    const times: number[] = [];
    for (; times.length < (before ? STARTS : LISTINGS); times.push(await timed(work))) await before?.();
    return percentile(times, 50);
  };
  const list = (path: string): Promise<number> => median(() => berth.api.json(z.unknown(), 'GET', path));
  return {
    'Start-up': await median(
      () => berth.restart(),
      () => berth.stop(),
    ),
    'The list of sessions': await list('/sessions'),
    "A project's sessions": await list(`/sessions?projectId=${projectId}`),
    'The list of projects': await list('/projects'),
  };
}

async function measure(berth: Berth, model: TimedModel): Promise<Figures> {
  const projectId = await createShop(berth);
  const figures = await longSession(berth, model, projectId);
  const templateId = await berth.api.createSession(projectId);
  const few = await withSessions(berth, templateId, FEW - 3);
  const many = await withSessions(berth, templateId, MANY - FEW);
  for (const [label, time] of Object.entries(many)) {
    const before = few[label] ?? Number.NaN;
    figures[`${label}, 10,000 sessions`] =
      `${(time / before).toFixed(2)} × ten (${ms(time)} against ${ms(before)})`;
  }
  return figures;
}

export async function growthBench(): Promise<Figures> {
  const model = await startTimedModel();
  // A window in which nothing is compacted, so that the request really grows.
  const berth = await startBerth({ model, env: { BERTH_CONTEXT_TOKENS: '1000000' } });
  return measure(berth, model).finally(() => berth.dispose().finally(() => model.close()));
}
