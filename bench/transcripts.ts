// Indexes, searches and shares one session of 20,000 events, with 10 MB of output and 100 keys. Each figure is one
// sample, and the searches are for a word that half of the events hold.
import { type Berth, startBerth } from '@/e2e/support/berth';
import { NO_USAGE } from '@/lib/protocol/content';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { createdShare, sharedPage } from '@/lib/protocol/shares';
import { transcriptHits } from '@/lib/protocol/transcript-search';
import type { Database } from '@/server/db/database';
import { findSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { checkHealth, type Figures, ms, seed, slowdown, timed } from './measure';

const STEPS = 10_000;

/** Each step is a reply with a call, and 1 KB of output. One in a hundred prints a key. */
function fill(database: Database, id: string): void {
  const session = findSession(database, id);
  if (!session) throw new Error('The session is gone.');
  const log = new SessionLog(database, session);
  for (let step = 0; step < STEPS; step++) {
    const callId = `call-${step}`;
    const key = step % 100 === 0 ? `ghp_${String(step).padStart(36, 'x')}` : '';
    const text = `passed: src/billing/part-${step}.test.ts (12 tests)\n`.repeat(20) + key;
    const use = {
      type: 'tool_use',
      id: callId,
      name: 'Bash',
      input: { command: `npm test -- part-${step}` },
    };
    const content = [{ type: 'text', text: `Now part ${step}. 正在检查数据库。` }, use];
    log.append(MAIN_AGENT, [
      {
        type: 'model.replied',
        endpoint: '',
        model: 'none',
        content,
        stopReason: 'tool_use',
        usage: NO_USAGE,
      },
      { type: 'tool.finished', callId, name: 'Bash', content: [{ type: 'text', text }], isError: false },
    ]);
  }
}

async function measure(berth: Berth): Promise<Figures> {
  const { api } = berth;
  const id = await api.createSession(await api.createProject({ 'a.txt': 'alpha' }));
  await api.readFile(id, 'a.txt');
  await seed(berth, (database) => fill(database, id));
  const figures: Figures = {};
  const search = async (q: string): Promise<boolean> =>
    (await api.json(transcriptHits, 'GET', `/search?q=${q}`)).complete;
  const indexed = async (): Promise<unknown> => (await search('part')) || indexed();
  figures['Indexing after a start'] = ms(await timed(indexed));
  for (const q of ['passed', '库']) figures[`A search for ${q}`] = ms(await timed(() => search(q)));

  const share = async (): Promise<void> => {
    const start = performance.now();
    const { token } = await api.json(createdShare, 'POST', `/sessions/${id}/shares`, { audience: 'public' });
    figures['Making a share'] = ms(performance.now() - start);
    figures['Its first page'] = ms(await timed(() => api.json(sharedPage, 'GET', `/shared/${token}`)));
  };
  const meanwhile = await slowdown('/health while it is made', () => checkHealth(berth), share);
  return { ...figures, ...meanwhile };
}

export async function transcriptsBench(): Promise<Figures> {
  const berth = await startBerth();
  return measure(berth).finally(() => berth.dispose());
}
