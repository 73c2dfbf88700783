import { call, hang, newGate, type SeenRequest, type Step, say } from '@/e2e/model/scripted-model';
import { expect, test } from '@/e2e/support/fixtures';
import { scriptTeam } from '@/e2e/support/team';
import { ChatPane } from './pages/chat';
import { Inspector } from './pages/inspector';

test.afterEach(({ model }) => model.otherwise());

test('a person starts a team, follows its board, mail and teammates, adds a task, and steers one teammate', async ({
  signedIn: page,
  berth: { api },
  model,
}) => {
  test.slow();
  const settings = JSON.stringify({ permissions: { ask: ['Bash(echo *)'] } });
  const projectId = await api.createProject({ 'a.txt': 'alpha\n', '.claude/settings.json': settings });
  const gate = newGate();
  const startOnceClaimed = ({ text }: SeenRequest) => {
    if (text.includes('You have claimed'))
      return call('Write', { file_path: 'range.ts', content: 'export {};\n' }).call('Bash', {
        command: 'echo checked',
      });
    steps.ann.unshift(startOnceClaimed);
    return say('Ready.');
  };
  const steps: { lead: Step[]; ann: Step[] } = {
    lead: [
      call('TaskCreate', { subject: 'Parse ranges', description: 'Add `parseRange`.' })
        .call('TaskCreate', { subject: 'Use the parser', blockedBy: [1] })
        .call('SpawnTeammate', { name: 'ann', role: 'builder', prompt: 'Take tasks.' })
        .call('SpawnTeammate', { name: 'bo', role: 'reviewer', prompt: 'Look on.' })
        .call('TaskUpdate', { taskId: 1, owner: 'ann' })
        .call('TaskUpdate', { taskId: 2, owner: 'ann' })
        .call('SendMessage', { to: 'all', message: 'Keep it **small**.' }),
      say('The team is on it.'),
    ],
    ann: [
      startOnceClaimed,
      say('Nearly').wait(gate).say('there.').call('TaskUpdate', { taskId: 1, status: 'completed' }),
      call('SendMessage', { to: 'lead', message: 'The parser is in.' }),
      hang(),
    ],
  };
  scriptTeam(model, steps);

  await page.goto(`/projects/${projectId}`);
  await page.getByRole('button', { name: 'New session' }).click();
  await page.getByRole('checkbox', { name: 'Team' }).check();
  await page.getByRole('button', { name: 'Start session' }).click();
  await page.getByRole('navigation', { name: 'Views' }).getByRole('button', { name: 'Team' }).click();
  const region = (name: string) => page.getByRole('region', { name, exact: true });
  const [team, board, ann] = [region('Team'), region('Board'), region('Teammate: ann')];
  const tasks = (stage: string) => board.getByRole('list', { name: stage }).getByRole('listitem');
  await expect(board).toContainText('The board is empty');

  const chat = new ChatPane(page);
  const inspector = new Inspector(page);
  await chat.send('Build it.');
  await expect(chat.calls('TaskCreate')).toHaveText([
    /Added task#1 Parse ranges/,
    /#2 Use the parser.*after #1/,
  ]);
  await expect(chat.card('Run this command?')).toContainText('From the teammate ann: builder');
  await expect(tasks('In progress')).toHaveText([/#1 Parse ranges ann/]);
  await expect(tasks('Waiting')).toHaveText([/#2 Use the parser after #1 for ann/]);

  await team.getByRole('button', { name: /^ann Needs you #1 Parse ranges <?\$/ }).click();
  await ann.getByRole('button', { name: 'Allow once' }).click();
  await expect(ann.getByRole('region', { name: 'Write call' })).toContainText('task-1/range.ts');
  await expect(ann.getByRole('article', { name: 'Reply' }).last()).toHaveText('Nearly');
  await expect(chat.transcript).toContainText('1 teammate is at work');
  await expect(chat.stopButton).toBeVisible();
  await ann.getByRole('textbox').fill('Mind the edge cases.');
  await page.keyboard.press('Enter');
  await expect(ann.getByRole('article', { name: 'Waiting message' })).toContainText('Queued');
  await expect(chat.transcript).not.toContainText(/Nearly|edge cases/);
  gate.open();
  await expect(ann.getByRole('article', { name: 'Message', exact: true })).toHaveText('Mind the edge cases.');
  await expect(ann.getByRole('region', { name: 'TaskUpdate call' })).toHaveText('Completed task#1');
  await expect(chat.root.getByRole('region', { name: 'Mail' })).toHaveText('ann to leadThe parser is in.');

  await inspector.inspect('team teammate');
  await ann.getByRole('button', { name: 'Stop ann' }).click();
  await expect(team.getByRole('button', { name: /^ann Stopped/ })).toBeVisible();
  await ann
    .getByRole('button', { name: /task-1.*range\.ts$/ })
    .last()
    .click();
  await expect(page.getByRole('tab', { name: /range\.ts/ })).toHaveCount(1);
  await expect(page.locator('.monaco-editor').first()).toContainText('export {};');

  await team.getByRole('button', { name: 'Mail' }).click();
  await expect(page.getByRole('log', { name: 'Messages' }).getByRole('article')).toHaveText([
    /^ann to lead.*The parser is in\.$/,
    /^lead to everyone.*Keep it small\.$/,
  ]);
  await inspector.inspect('team mail');

  // Once ann's task is free, bo takes it and leaves it open.
  await team.getByRole('button', { name: 'Board' }).click();
  await expect(tasks('In progress')).toHaveText([/#2 Use the parser bo/]);
  await board.getByRole('button', { name: 'Add a task' }).click();
  await page.getByLabel('Subject').fill('Write the docs');
  await page.getByRole('checkbox', { name: '#2 Use the parser' }).check();
  await page.getByRole('button', { name: 'Add task' }).click();
  await tasks('Waiting')
    .getByRole('button', { name: /#3 Write the docs after #2/ })
    .click();
  await tasks('Waiting').getByRole('button', { name: 'In progress #2 Use the parser' }).click();
  await expect(tasks('In progress').getByRole('button').first()).toBeFocused();
  await expect(tasks('In progress')).toContainText(/Comes after.*#1.*Comes before.*#3.*Branch.*task-2/);
  await inspector.inspect('team board');

  await page.goto('/search?q=Mind+the+edge+cases');
  await page.getByRole('list', { name: 'Results' }).getByRole('link').first().click();
  await expect(ann.locator('[aria-current=location]')).toHaveText('Mind the edge cases.');
  await expect(chat.root.locator('[aria-current=location]')).toHaveCount(0);
  await inspector.inspectForm('team search hit');
});

test('a board of 200 tasks can be filtered, and a session of one agent has no team view', async ({
  signedIn: page,
  berth: { api },
}) => {
  const projectId = await api.createProject({ 'a.txt': 'alpha\n' });
  const id = await api.createSession(projectId, { team: true });
  for (let n = 1; n <= 200; n++) {
    const blockedBy = n > 4 ? [n - 4, Math.ceil(n / 5)] : [];
    await api.request('POST', `/sessions/${id}/tasks`, {
      subject: `Port module ${n} to the new client`,
      blockedBy,
    });
  }
  const rail = page.getByRole('navigation', { name: 'Views' });
  await page.goto(`/sessions/${id}`);
  await rail.getByRole('button', { name: 'Team' }).click();
  const board = page.getByRole('region', { name: 'Board' });
  await expect(board.getByRole('heading', { level: 3 })).toHaveText(['Ready 4', 'Waiting 196']);
  await expect(board).toContainText('No teammate is there');
  await board.getByRole('searchbox').fill('#150');
  await expect(board.getByRole('listitem')).toHaveText([/#30 /, /#146 /, /#150 /, /#154 /]);

  await page.goto(`/sessions/${await api.createSession(projectId)}`);
  await expect(rail.getByRole('button', { name: 'Files', exact: true })).toBeVisible();
  await expect(rail.getByRole('button', { name: 'Team' })).toHaveCount(0);
});
