// Takes checkpoints of 100,000 one-line files in 2,000 folders, against `git status` there. The scripted model
// answers at once, so the first tool waits for the whole checkpoint, which a real model's reply would overlap.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { call, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { createRepository } from '@/e2e/support/repository';
import { checkpointList, rewindOutcome } from '@/lib/protocol/checkpoints';
import { type Figures, ms, percentile, timed } from './measure';

const FILES = 100_000;
const TURNS = 5;

export async function checkpointsBench(): Promise<Figures> {
  const model = await startScriptedModel();
  const berth = await startBerth({ model });
  try {
    const { api } = berth;
    // Few distinct contents keep the repository quick to make. Each file is still read and hashed.
    const files = Array.from({ length: FILES }, (_, n) => [
      `part-${n % 100}/f-${n % 2000}/${n}.ts`,
      `// ${n % 50}\n`,
    ]);
    const gitUrl = createRepository(berth.folder, Object.fromEntries(files)).path;
    // That blocked for so long that the server closed the idle connection, which the client has yet to notice.
    await delay(100);
    const project = await api.json(z.object({ id: z.string() }), 'POST', '/projects', {
      name: 'large',
      gitUrl,
    });
    const id = await api.createSession(project.id);
    await api.readFile(id, 'part-0/f-0/0.ts');

    /** Milliseconds from the message to the model's request and to the tool's start, and the tool's output. */
    const turn = async (command: string): Promise<{ request: number; tool: number; output: string }> => {
      const { seq } = await api.session(id);
      const sent = Date.now();
      let request = 0;
      const first = (): ReturnType<typeof call> => {
        request = Date.now() - sent;
        return call('Bash', { command });
      };
      model.script([first, say('Done.')]);
      await api.send(id, 'Go.');
      await api.untilIdle(id);
      // A person's next message comes after the checkpoint at the turn's end, which a save waits for.
      await api.request('PUT', `/sessions/${id}/file?path=saved`, Buffer.from('saved'));
      const started = (await api.events(id, seq)).find(({ type }) => type === 'tool.started');
      return {
        request,
        tool: Date.parse(started?.at ?? '') - sent,
        output: model.requests.at(-1)?.results[0]?.text ?? '',
      };
    };
    const first = await turn('du -sm ~/.berth/checkpoints');
    const onServer = execFileSync('du', ['-sk', join(berth.dataDir, 'checkpoints')], { encoding: 'utf8' });
    const later = [];
    for (let n = 0; n < TURNS; n++) later.push(await turn(`echo ${n} > changed`));
    const status = await turn(
      'git status >/dev/null; TIMEFORMAT=%R; time git status >/dev/null; rm -rf part-1',
    );
    const { checkpoints } = await api.json(checkpointList, 'GET', `/sessions/${id}/checkpoints`);
    const body = { checkpointId: checkpoints.at(-1)?.id, scope: 'files' };
    const rewind = await timed(() => api.json(rewindOutcome, 'POST', `/sessions/${id}/rewind`, body));

    const gitStatus = Number.parseFloat(status.output) * 1000;
    const against = (time: number): string => `${ms(time)} (${(time / gitStatus).toFixed(2)} × git status)`;
    return {
      'git status in the workspace': ms(gitStatus),
      'First message to the model request': against(first.request),
      'First message to its first tool': against(first.tool),
      'Later message to its first tool, median': against(
        percentile(
          later.map(({ tool }) => tool),
          50,
        ),
      ),
      'Rewind of 1,000 deleted files': against(rewind),
      'The store after the first checkpoint': `${Number.parseInt(first.output, 10)} MB`,
      "The server's copy then": `${Number.parseInt(onServer, 10)} kB`,
    };
  } finally {
    await berth.dispose();
    await model.close();
  }
}
