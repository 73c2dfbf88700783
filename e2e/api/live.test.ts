import { expect, test } from 'vitest';
import { say } from '@/e2e/model/scripted-model';
import { addPerson } from '@/e2e/support/people';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, api } = await sharedBerth();

/** `heard` gives what was named after the first frame, as "PATH ID". */
async function follow(person) {
  const socket = await person.api.socket('/live');
  const { routes: everything } = await socket.frame('changed');
  const heard = () =>
    socket.frames
      .slice(1)
      .flatMap(({ routes = [] }) => routes.map(({ path, id }) => [path, id].join(' ').trim()));
  const hears = (route) => until(`news of ${route}`, () => heard().find((each) => each === route));
  return { socket, heard, hears, everything: everything.map(({ path }) => path) };
}

test('a change is named to those who may see it, and to nobody else', async () => {
  const projectId = await api.createProject({ 'a.txt': 'alpha\n' });
  const elsewhere = await api.createProject({ 'b.txt': 'beta\n' });
  const people = await Promise.all(
    [projectId, projectId, elsewhere].map((id) => addPerson(api, { projectId: id })),
  );
  const [owner, colleague, outsider] = await Promise.all(people.map(follow));

  model.script('a private matter', [say('Done.')]);
  const id = await people[0].api.createSession(projectId);
  await people[0].api.send(id, 'a private matter');
  await api.untilIdle(id);
  await owner.hears('/sessions');
  await api.request('PUT', `/sessions/${id}/budget`, { scope: 'session', unit: 'usd', cap: 9 });
  await owner.hears(`/sessions/{id}/budget ${id}`);
  // A deleted session can no longer say who saw it.
  const again = await follow(people[0]);
  await api.request('DELETE', `/sessions/${id}`);
  await again.hears('/sessions');

  // Everybody hears of the default caps, and after all that came before.
  await api.request('PUT', '/caps', { sessionUsd: 7 });
  await outsider.hears('/sessions/{id}/budget');
  expect(outsider.heard()).toEqual(['/sessions/{id}/budget']);
  await colleague.hears('/sessions/{id}/budget');
  expect(colleague.heard().filter((route) => route === '/sessions' || route.includes(id))).toEqual([]);
});

test('a person whose access changes is told to fetch everything, and one who is disabled is cut off', async () => {
  const projectId = await api.createProject({ 'a.txt': 'alpha\n' });
  const person = await addPerson(api, { projectId });
  const { socket, heard, hears, everything } = await follow(person);
  expect(everything).toEqual(expect.arrayContaining(['/sessions', '/installation', '/sessions/{id}/plan']));

  await api.request('DELETE', `/projects/${projectId}/members/${person.id}`);
  await hears('/sessions');
  expect(heard()).toEqual(everything);
  await api.request('PATCH', `/users/${person.id}`, { disabled: true });
  expect(await socket.closed).toBe(4401);
});
