// A whole team's job, played by a model that reacts to what each agent is told.
import { expect, test } from 'vitest';
import { call, newGate, reply, say } from '@/e2e/model/scripted-model';
import { textIn } from '@/e2e/model/seen-request';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { senderOf, tasksOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';

/** Each task's module adds its number to those of the modules that it depends on. */
const DEPENDS_ON = [[], [], [], [1], [1, 2], [3], [4, 5], [5, 6], [6], [7, 8], [8, 9], [10, 11]];
/** These two start from the same commit and rewrite the same line. */
const CLASHING = [1, 2];

const FILES = {
  'names.txt': 'nobody\n',
  '.gitignore': '.claude/**\n',
  'check.sh': `set -e
for n in $(seq 12); do sh "parts/$n.sh" >/dev/null; done
test "$(cat names.txt)" = "one and two"
echo "total $(sh parts/12.sh)"
`,
};

const { model, berth } = await sharedBerth();

function lead({ step, text, results }) {
  if (step === 0) {
    const withTasks = DEPENDS_ON.reduce(
      (calls, blockedBy, index) =>
        calls.call('TaskCreate', {
          subject: `Part ${index + 1}`,
          description: `Write part ${index + 1}.`,
          blockedBy,
        }),
      reply(),
    );
    return ['ann', 'bo', 'cy'].reduce(
      (calls, name) => calls.call('SpawnTeammate', { name, role: 'builder', prompt: 'Take tasks.' }),
      withTasks,
    );
  }
  if (text.includes('Tasks completed: 12.'))
    return call('Bash', { command: 'sh check.sh && git status --short && git worktree list && git branch' });
  return say(results[0]?.text.includes('total') ? 'All done.' : 'Waiting.');
}

function build(n) {
  // A dependency that has not been merged yet fails here.
  const sum = [n, ...DEPENDS_ON[n - 1].map((each) => `$(sh parts/${each}.sh)`)].join(' + ');
  const needed = DEPENDS_ON[n - 1].map((each) => `test -f parts/${each}.sh && `).join('');
  const name = CLASHING.includes(n) ? ` && echo ${n === 1 ? 'one' : 'two'} > names.txt` : '';
  return `${needed}mkdir -p parts && echo 'echo $((${sum}))' > parts/${n}.sh${name}`;
}

/** It goes by the last call and its result, and tries again what a restart left in doubt. */
function teammate({ body, text, results }) {
  const claims = body.messages.flatMap(({ content }) => [...textIn(content).matchAll(/Task #(\d+): Part/g)]);
  const n = Number(claims.at(-1)?.[1]);
  const last = body.messages.at(-2)?.content.findLast(({ type }) => type === 'tool_use');
  const [result] = results;
  const finish = call('TaskUpdate', { taskId: n, status: 'completed' });
  if (text.includes('You have claimed')) return call('Bash', { command: build(n) });
  if (!result) return say('Ready.');
  if (result.text.includes('server restarted')) return call(last.name, last.input);
  if (result.text.includes('conflicts with'))
    return call('Bash', { command: 'echo one and two > names.txt' });
  if (result.isError) throw new Error(result.text);
  if (last.name === 'Bash') return finish;
  return last.name === 'TaskUpdate'
    ? call('SendMessage', { to: 'lead', message: `Part ${n} is in.` })
    : say('Done.');
}

test('three teammates finish twelve tasks in order, through a conflict and two kills of the server', async () => {
  const { api } = berth;
  const started = new Set();
  const both = newGate();
  model.otherwise(async (request) => {
    const worktree = /worktrees\/task-([12]),/.exec(request.text)?.[1];
    if (worktree && started.add(worktree).size === CLASHING.length) both.open();
    if (worktree) await both.pass();
    return senderOf(request) === 'lead' ? lead(request) : teammate(request);
  });
  const id = await api.createSession(await api.createProject(FILES), { team: true });
  await api.send(id, 'Build the twelve parts.');

  // Once as a merge starts, and once wherever the team happens to be.
  const socket = await api.stream(id);
  await socket.frame(
    'tool.started',
    ({ name, judged }) => name === 'TaskUpdate' && judged.input.taskId === '5',
  );
  await berth.kill();
  await berth.restart();
  await until('task 9', async () => (await tasksOf(api, id))[8].status === 'completed');
  await berth.kill();
  await berth.restart();
  expect((await api.untilIdle(id, 90_000)).status).toBe('idle');

  const events = await api.events(id);
  const changes = events.filter(({ type }) => type === 'task.changed');
  const when = (n, status) =>
    changes.filter(
      ({ task }) => task.id === String(n) && task.status === status && task.conflicts.length === 0,
    );
  for (const [index, dependencies] of DEPENDS_ON.entries()) {
    const [claims, ends] = [when(index + 1, 'in_progress'), when(index + 1, 'completed')];
    expect([claims.length, ends.length], `task ${index + 1}`).toEqual([1, 1]);
    for (const each of dependencies) expect(when(each, 'completed')[0].seq).toBeLessThan(claims[0].seq);
  }
  expect(new Set((await tasksOf(api, id)).map(({ owner }) => owner))).toEqual(new Set(['ann', 'bo', 'cy']));
  expect(changes.flatMap(({ task }) => task.conflicts)).toEqual(['names.txt']);
  expect(events.filter(({ type }) => type === 'turn.recovered').length).toBeGreaterThanOrEqual(2);

  const heard = JSON.stringify(
    model.requests.findLast((request) => senderOf(request) === 'lead').body.messages,
  );
  for (let n = 1; n <= 12; n++) expect(heard).toContain(`Part ${n} is in.`);
  const check = events.findLast(({ type, agentId }) => type === 'tool.finished' && agentId === 'main');
  expect(check.isError, check.content[0].text).toBe(false);
  expect(check.content[0].text).toMatch(/^total 121\n\/workspace /);
}, 150_000);
