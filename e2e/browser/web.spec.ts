import { call, newGate, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { searchPage, startWebSite } from '@/e2e/support/web-site';
import { ChatPane } from './pages/chat';

test('an admin names a SearXNG, and searches, pages, answers and cells show in the chat', async ({
  signedIn: page,
  berth,
  model,
}) => {
  const site = await startWebSite('127.0.0.2', {
    '/guide': { body: '<title>Plot guide</title><p>Call draw.</p>' },
  });
  const url = `${site.url}/guide`;
  try {
    await berth.api.request('PUT', '/installation/network', { privateHosts: [site.host] });
    await page.goto('/admin/network');
    const settings = page.getByRole('region', { name: 'Web search' });
    await settings.getByLabel('SearXNG address').fill(site.url);
    await settings.getByRole('button', { name: 'Save' }).click();
    await expect(settings).toContainText('SearXNG answered with the status 404');
    site.pages['/search'] = searchPage([{ url, title: 'Plot <b>guide</b>', content: 'How to draw a plot.' }]);
    // A change that is made while a save is on its way stays, to be saved next.
    const [gate, otherwise] = [newGate(), settings.getByLabel('Otherwise')];
    await page.route('**/web-search', (route) => gate.pass().then(() => route.continue()), { times: 1 });
    await settings.getByRole('button', { name: 'Save' }).click();
    await gate.reached;
    await otherwise.selectOption('none');
    gate.open();
    await expect(settings.getByRole('button', { name: 'Save' })).toBeEnabled();
    await expect(otherwise).toHaveValue('none');
    await otherwise.selectOption('anthropic');
    await expect(settings.getByRole('button', { name: 'Save' })).toBeDisabled();
    await expect(settings).toContainText('Saved.');

    const cells = [{ cell_type: 'code', id: 'a', source: 'plot()' }];
    const files = { 'n.ipynb': JSON.stringify({ cells }), 'run.log': 'ok\nfailed\n' };
    const id = await berth.api.createSession(await berth.api.createProject(files));
    model.script('Question: What draws?', [say('Use `draw`.')]);
    model.script('Question: What failed?', [say('The second step.')]);
    model.script(id, [
      call('WebSearch', { query: 'draw a plot', blocked_domains: ['old.test', 'older.test'] }),
      call('WebFetch', { url, prompt: 'What draws?' }),
      call('Read', { file_path: 'run.log', question: 'What failed?' }).call('Read', { file_path: 'n.ipynb' }),
      call('NotebookEdit', { notebook_path: 'n.ipynb', cell_id: 'a', new_source: 'draw()' }),
      say('Done.'),
    ]);
    await page.goto(`/sessions/${id}`);
    const chat = new ChatPane(page);
    await chat.send(`Work on ${id}`);
    await expect(chat.card('Search the web?').getByRole('term')).toHaveText([
      'query',
      'blocked_domains',
      'blocked_domains',
    ]);
    for (const [heading, subject] of [
      ['Search the web?', 'draw a plot'],
      ['Fetch this page?', url],
    ] as const) {
      await expect(chat.card(heading)).toContainText(subject);
      await chat.card(heading).getByRole('button', { name: 'Allow once' }).click();
    }
    await chat.expectFinished('Done.');

    const [search, fetched, asked] = [
      chat.calls('WebSearch'),
      chat.calls('WebFetch'),
      chat.calls('Read').first(),
    ];
    await expect(chat.diff('n.ipynb').getByRole('insertion')).toContainText('draw()');
    for (const row of [asked, fetched, search]) await chat.toggle(row);
    await expect(search).toContainText('1 result');
    await expect(search.getByRole('link', { name: 'Plot <b>guide</b>' })).toHaveAttribute('href', url);
    await expect(fetched).toContainText(/Plot guide.*What draws\?\s*Use draw\.\s*Answered from the page/);
    await expect(asked).toContainText(/Asked about.*What failed\?\s*The second step\./);
  } finally {
    site.close();
    await berth.api.request('PUT', '/installation/web-search', {});
    await berth.api.request('PUT', '/installation/network', {});
  }
});
