import { say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';

test('a colleague is seen to come, writes under their name, and is handed the session', async ({
  teammate,
  berth,
  model,
}) => {
  const projectId = await berth.api.createProject({ 'a.txt': 'alpha' });
  const owner = await teammate(berth, { name: 'Owner', projectId });
  const guest = await teammate(berth, { name: 'Guest', projectId });
  const id = await owner.api.createSession(projectId);
  await owner.api.request('PUT', `/sessions/${id}/drivers/${guest.id}`);
  await owner.page.goto(`/sessions/${id}`);
  await guest.page.goto(`/sessions/${id}`);

  model.script(id, [say('Hello, both.')]);
  await guest.page.getByRole('textbox', { name: 'Message' }).fill(`Hello ${id}`);
  await guest.page.keyboard.press('Enter');
  await expect(owner.page.getByRole('article', { name: 'Message', exact: true })).toContainText('GuestHello');

  await owner.page.getByRole('button', { name: 'Also here: Guest' }).click();
  await expect(owner.page.getByRole('list', { name: 'People' })).toContainText('Can drive · Here now');
  await owner.page.getByRole('button', { name: 'Hand over to Guest' }).click();
  await owner.page.getByRole('button', { name: 'Hand over', exact: true }).click();
  await expect(owner.page.getByRole('dialog')).toContainText(
    'Guest has been asked to take this session over.',
  );
  await guest.page.getByRole('link', { name: 'Inbox, 1 waiting' }).click();
  await guest.page.getByRole('button', { name: 'Accept' }).click();
  await expect(guest.page.getByText('Owner handed this session over to Guest.')).toBeVisible();
  await expect(owner.page.getByRole('list', { name: 'People' })).toContainText('GuestOwner · Here now');
  await expect(owner.page.getByRole('button', { name: 'Invite to drive' })).toBeHidden();

  await owner.page.close();
  await expect(guest.page.getByRole('button', { name: /^Also here/ })).toBeHidden();
});
