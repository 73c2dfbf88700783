import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';
import { call, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { ODD_SERVER, startRemoteMcp } from '@/e2e/support/mcp-servers';
import { ChatPane } from './pages/chat';

const HOST = '127.0.0.2';

function tracker(): McpServer {
  const server = new McpServer({ name: 'tracker', version: '1' });
  const about = { description: 'Finds issues by their text.', inputSchema: { query: z.string() } };
  server.registerTool('find_issues', about, ({ query }) => ({
    content: [
      { type: 'text', text: JSON.stringify({ issues: [{ id: 7, title: `<b>${query}</b> fails` }] }) },
    ],
  }));
  return server;
}

test("an admin's server and a repository's are set up, approved, read and restarted", async ({
  signedIn: page,
  berth,
  model,
}) => {
  const remote = await startRemoteMcp(HOST, tracker);
  const mcpServers = { odd: { command: 'node', args: ['odd.mjs'] } };
  const files = { ...ODD_SERVER, '.mcp.json': JSON.stringify({ mcpServers }) };
  const projectId = await berth.api.createProject(files, 'With MCP');
  await berth.api.request('PUT', '/installation/network', { privateHosts: [HOST] });
  const chat = new ChatPane(page);
  const dialog = page.getByRole('dialog');
  const press = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).click();

  await test.step('an admin adds a remote server', async () => {
    await page.goto('/admin/mcp');
    await press('Add server');
    await dialog.getByLabel('Name', { exact: true }).fill('tracker');
    await dialog.getByRole('radio', { name: 'In the sandbox' }).click();
    await expect(dialog).toContainText('The agent can read this server’s environment');
    await dialog.getByRole('radio', { name: 'HTTP' }).click();
    await dialog.getByLabel('URL').fill(`${remote.url}/mcp`);
    await press('Add header');
    await dialog.getByLabel('Header 1 name').fill('Authorization');
    await dialog.getByLabel('Header 1 value').fill('Bearer a-secret');
    await expect(dialog).toContainText('nobody will get this server');
    await press('Save');
    await expect(page.getByRole('listitem', { name: 'tracker' })).toContainText(
      'nobody will get this server',
    );
    await press('Edit');
    await expect(dialog.getByLabel('Header 1 value')).toBeEmpty();
    await dialog.getByRole('checkbox', { name: 'With MCP' }).check();
    await press('Save');
    await expect(page.getByRole('listitem', { name: 'tracker' })).toContainText('1 project · 1 header');
  });

  const id = await berth.api.createSession(projectId);
  const odd = dialog.getByRole('listitem', { name: 'odd' });

  await test.step("a maintainer trusts the repository's from the session", async () => {
    await page.goto(`/sessions/${id}`);
    await press('2 MCP servers, 1 untrusted');
    await expect(odd).toContainText('odd.mjs');
    await press('Trust');
    await expect(odd).toContainText('Not running');
    await page.keyboard.press('Escape');
  });

  await test.step('a remote call asks, and its result reads as fields', async () => {
    model.script(id, [
      call('mcp__tracker__find_issues', { query: 'login' }),
      call('mcp__odd__die', {}),
      say('Done.'),
    ]);
    await chat.send(id);
    const card = chat.card('Use tracker: find issues?');
    await expect(card).toContainText(`This leaves the sandbox, for ${HOST}.`);
    await card.getByRole('button', { name: 'Allow once' }).click();
    await chat.expectFinished('Done.');
    const row = chat.calls('mcp__tracker__find_issues');
    await chat.toggle(row);
    await expect(row.getByRole('definition')).toHaveText(['login', '7', '<b>login</b> fails']);
    expect(remote.headers.at(-1)?.authorization).toBe('Bearer a-secret');
  });

  await test.step('a server that died says why, and starts again', async () => {
    await expect(chat.transcript).toContainText('MCP server "odd": It exited with code 3.');
    await press('2 MCP servers, 1 failed');
    await expect(odd).toContainText('out of cheese');
    await dialog.getByText('1 tool', { exact: true }).click();
    await expect(dialog.getByText('Finds issues by their text.')).toBeVisible();
    await press('Try again');
    await expect(odd).toContainText('Running');
  });

  remote.close();
  await berth.api.request('DELETE', `/projects/${projectId}`);
  await berth.api.request('PUT', '/installation/network', { privateHosts: [] });
});
