import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { addPerson } from '@/e2e/support/people';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, berth } = await sharedBerth();

async function team(planApprovals = 0) {
  const projectId = await berth.api.createProject({ 'a.txt': 'alpha' });
  await berth.api.request('PATCH', `/projects/${projectId}`, { planApprovals });
  const join = (name, role) => addPerson(berth.api, { name, projectId, role });
  const [first, second] = [await join('First'), await join('Second <b> one')];
  const id = await first.api.createSession(projectId);
  const offer = (by, to) => by.api.request('PUT', `/sessions/${id}/owner`, { userId: to.id });
  const answer = ({ api }, decision) => api.request('POST', `/handovers/${id}`, { decision });
  const handOver = (by, to) => offer(by, to).then((reply) => (reply.ok ? answer(to, 'accept') : reply));
  return { id, projectId, first, second, join, offer, answer, handOver };
}

const json = async (api, path) => (await api.request('GET', path)).json();

test('each person is present once, for as long as they have a socket open', async () => {
  const { id, first, second } = await team();
  await first.api.request('PATCH', `/sessions/${id}/access`, { openToProject: true });
  const own = await first.api.stream(id);
  const tabs = [await second.api.stream(id), await second.api.stream(id)];
  const shown = () =>
    own.frames
      .findLast(({ type }) => type === 'session.state')
      ?.state.present.map(({ name }) => name)
      .join();
  await until('both to be present', () => shown() === 'First,Second <b> one');
  await tabs[0].close();
  expect((await first.api.session(id)).present).toHaveLength(2);

  await first.api.request('PATCH', `/sessions/${id}/access`, { openToProject: false });
  await until('the guest to leave', () => shown() === 'First');
  await own.close();
});

test('the agent is told who speaks, and only when that changes', async () => {
  const { id, first, second } = await team();
  await first.api.request('PUT', `/sessions/${id}/drivers/${second.id}`);
  model.script(id, [say('1'), say('2'), say('3'), say('4')]);
  for (const { api } of [first, second, second, first]) {
    await api.send(id, id);
    await api.untilIdle(id);
  }
  const events = await first.api.events(id);
  const said = events.filter(({ type, kind }) => type === 'message.delivered' || kind === 'speaker');
  expect(said.map(({ author, text }) => author?.name ?? /is from (".*?")/.exec(text)[1])).toEqual([
    'First',
    'Second <b> one',
    '"Second &lt;b> one"',
    'Second <b> one',
    'First',
    '"First"',
  ]);
});

test('a handover waits for its new owner, who can decline it, and it can be withdrawn', async () => {
  const { id, projectId, first, second, join, offer, answer } = await team();
  const third = await join('Third');
  const offers = async ({ api }) => (await json(api, '/approvals')).handovers;
  const live = await second.api.socket('/approvals/live');
  await offer(first, second);
  await live.frame('approvals', ({ handovers }) => handovers.length === 1);
  await live.close();
  expect(await offers(second)).toMatchObject([
    { session: { id }, offeredBy: { id: first.id }, viewable: false },
  ]);
  expect((await json(first.api, `/sessions/${id}/access`)).offeredTo.id).toBe(second.id);
  expect((await second.api.request('GET', `/sessions/${id}`)).status).toBe(404);
  expect((await answer(third, 'accept')).status).toBe(404);
  expect((await answer(second, 'decline')).status).toBe(204);
  expect((await answer(second, 'accept')).status).toBe(404);

  await offer(berth, second);
  await first.api.request('DELETE', `/sessions/${id}/handover`);
  expect((await answer(second, 'accept')).status).toBe(404);
  await offer(first, third);
  await berth.api.request('PUT', `/projects/${projectId}/members/${third.id}`, { role: 'reviewer' });
  expect([await offers(third), (await answer(third, 'accept')).status]).toEqual([[], 404]);
  await berth.api.request('PUT', `/projects/${projectId}/members/${third.id}`, { role: 'developer' });
  expect((await answer(third, 'accept')).status).toBe(404);

  expect((await first.api.session(id)).owner.id).toBe(first.id);
  const { entries } = await json(berth.api, `/audit?sessionId=${id}`);
  expect(entries.toReversed().map(({ action, person }) => `${action} by ${person.name}`)).toEqual([
    'handover.offered by First',
    'handover.declined by Second <b> one',
    'handover.offered by Automation',
    'handover.withdrawn by First',
    'handover.offered by First',
    'handover.withdrawn by Automation',
  ]);
});

test('a session that is handed over commits as, is paid by and listens to its new owner', async () => {
  const { id, first, second, join, handOver } = await team();
  const reviewer = await join('Reviewer', 'reviewer');
  const refused = await handOver(first, reviewer);
  expect([refused.status, (await refused.json()).error.code]).toEqual([409, 'not_a_developer']);
  expect((await handOver(first, await addPerson(berth.api))).status).toBe(404);

  model.script(id, [say('Hello.'), call('Bash', { command: 'git config user.email' }), say('Done.')]);
  await first.api.send(id, id);
  await first.api.untilIdle(id);
  expect((await handOver(first, second)).status).toBe(204);
  expect((await handOver(first, first)).status).toBe(403);
  expect(await json(first.api, `/sessions/${id}/access`)).toMatchObject({
    drivers: [{ id: first.id }],
    rights: { drive: true, manage: false },
  });

  await first.api.send(id, 'Who commits?');
  expect((await second.api.untilIdle(id)).owner.id).toBe(second.id);
  const result = (await second.api.events(id)).find(({ type }) => type === 'tool.finished');
  expect(result.content[0].text.trim()).toBe(second.email);
  expect(JSON.stringify(await json(berth.api, '/spending'))).toContain(second.id);
  const { entries } = await json(berth.api, `/audit?sessionId=${id}`);
  expect(entries.find(({ action }) => action === 'call.allowed').ownerId).toBe(second.id);
  expect(entries.map(({ action }) => action)).toContain('session.handed_over');
});

test('a handover whose audit entry cannot be stored does not happen at all', async () => {
  const { id, first, second, offer, answer } = await team();
  await offer(first, second);
  const database = new Sqlite(`${berth.dataDir}/berth.db`);
  database.exec(`create trigger failing before insert on audit_log when new.action = 'session.handed_over'
    begin select raise(abort, 'The disk failed.'); end`);
  const { status } = await answer(second, 'accept');
  database.exec('drop trigger failing').close();
  expect([status, (await berth.api.session(id)).owner.id]).toEqual([500, first.id]);

  expect((await answer(second, 'accept')).status).toBe(204);
  expect((await json(first.api, `/sessions/${id}/access`)).drivers).toMatchObject([{ id: first.id }]);
});

test('git learns of a handover that a kill cut off, or that came during an archiving which was undone', async () => {
  const withShell = (made) => ({ ...made, shell: agentShell(made.first.api, model, made.id) });
  const [cutOff, archiving] = [withShell(await team()), withShell(await team())];
  const hang = (name, when) =>
    `mkdir -p ~/.local/bin; printf '#!/bin/sh\\n%s\\n' '${when} && rm "$0" && touch hung && sleep 300; exec /usr/bin/${name} "$@"' >~/.local/bin/${name}; chmod +x ~/.local/bin/${name}`;
  await cutOff.shell.run(hang('git', '[ "$2" = user.name ]'));
  await archiving.shell.run(hang('tar', 'true'));

  const cut = Promise.allSettled([
    cutOff.handOver(cutOff.first, cutOff.second),
    berth.api.request('POST', `/sessions/${archiving.id}/archive`),
  ]);
  await until(
    'git to hang',
    async () => (await berth.api.request('GET', `/sessions/${cutOff.id}/file?path=hung`)).ok,
  );
  await until('archiving to begin', async () => (await berth.api.session(archiving.id)).archivedAt !== null);
  expect((await archiving.handOver(archiving.first, archiving.second)).status).toBe(204);
  await berth.kill();
  await cut;
  await berth.restart();
  await until('the repair', async () => (await berth.api.session(archiving.id)).archivedAt === null);

  for (const session of [cutOff, archiving])
    expect((await session.shell.run('git config user.email')).trim()).toBe(session.second.email);
});

test("a past owner's approval does not count, and a later handover leaves an approved plan approved", async () => {
  const { id, first, second, join, handOver } = await team(1);
  const third = await join('Third');
  model.script(id, [call('ExitPlanMode', { plan: 'Do it.' }), say('Done.')]);
  await first.api.send(id, id);
  await first.api.untilIdle(id);
  const approve = ({ api }) =>
    api.request('POST', `/sessions/${id}/plan/reviews`, { version: 1, decision: 'approve' });

  await handOver(first, second);
  await approve(first);
  await approve(second);
  expect((await first.api.session(id)).mode).toBe('plan');
  await approve(third);
  await handOver(second, third);
  await third.api.untilIdle(id);
  await berth.restart();
  expect(await third.api.session(id)).toMatchObject({ mode: 'sandbox', owner: { id: third.id } });
});
