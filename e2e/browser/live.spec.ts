import { expect, test } from '@/e2e/support/fixtures';

test('a list of sessions follows what is done elsewhere, also while its socket was lost', async ({
  signedIn: page,
  berth,
}) => {
  const projectId = await berth.api.createProject({ 'a.txt': 'alpha\n' });
  const id = await berth.api.createSession(projectId);
  const rename = (title: string) => berth.api.request('PATCH', `/sessions/${id}`, { title });
  let away = false;
  let drop = async (): Promise<void> => {};
  await page.routeWebSocket(/\/v1\/live/, (socket) => {
    if (away) return socket.close({ code: 1012 });
    socket.connectToServer();
    drop = () => socket.close({ code: 1012 });
  });
  const sessions = page.getByRole('region', { name: 'Sessions' });
  await page.goto(`/projects/${projectId}`);
  await expect(sessions).toContainText('Untitled session');
  await rename('Named elsewhere');
  await expect(sessions).toContainText('Named elsewhere');

  away = true;
  await drop();
  await rename('Named meanwhile');
  away = false;
  await expect(sessions).toContainText('Named meanwhile');
  await berth.api.request('DELETE', `/sessions/${id}`);
  await expect(sessions).toContainText('No sessions yet');
});
