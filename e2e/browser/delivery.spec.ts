import { z } from 'zod';
import { call, newGate, type ScriptedModel, say, startScriptedModel, wait } from '@/e2e/model/scripted-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { expect, browserTest as test } from '@/e2e/support/fixtures';
import { linkToGitea } from '@/e2e/support/forge-team';
import { type Gitea, startGitea } from '@/e2e/support/gitea';
import { until } from '@/e2e/support/until';
import { ChatPane } from './pages/chat';

const TITLE = 'Greet people in French';
const PLAN = '# Greet in French\n\n1. Replace the text in `greeting.txt`\n2. Run the check';
const commit = (text: string, message: string) =>
  call('Bash', { command: `echo '${text}' > greeting.txt && git commit -qam '${message}'` });

let model: ScriptedModel;
let berth: Berth;
let gitea: Gitea;

test.beforeAll(async () => {
  model = await startScriptedModel();
  // No poll comes in time to make up for a webhook.
  berth = await startBerth({ model, env: { BERTH_POLL_SECONDS: '3600' } });
  gitea = await startGitea();
});

test.afterAll(() => Promise.all([berth?.dispose(), model?.close(), gitea?.close()]));

test('a labelled issue becomes a merged pull request, across a restart', async ({ teammate }) => {
  test.slow();
  const repository = await (await gitea.createUser('project')).createRepository({
    'greeting.txt': 'Hello\n',
  });
  const projectId = await repository.addToBerth(berth.api, 'greeter');
  const maintainer = await teammate(berth, { name: 'Test Maintainer', projectId, role: 'maintainer' });
  const developer = await teammate(berth, { name: 'Test Developer', projectId });
  const developerOnGitea = await linkToGitea(developer, await gitea.createUser('developer'), repository);
  const maintainerOnGitea = await linkToGitea(maintainer, await gitea.createUser('maintainer'), repository);
  await maintainer.api.json(z.unknown(), 'PATCH', `/projects/${projectId}`, { planApprovals: 1 });
  const checks = [{ name: 'French', command: 'grep -i bonjour greeting.txt' }];
  await maintainer.api.json(z.unknown(), 'PUT', `/projects/${projectId}/setup`, { checks });

  const chat = new ChatPane(developer.page);
  const allow = (card: string) => chat.card(card).getByRole('button', { name: 'Allow once' }).click();
  const bodiesOn = async (number: number) => (await repository.comments(number)).map(({ body }) => body);
  const feedback = newGate();
  let thread: string | undefined;
  model.script(TITLE, [
    call('ExitPlanMode', { plan: PLAN, paths: ['greeting.txt'] }),
    commit('bonjour', 'Greet in French'),
    call('Push'),
    call('OpenPullRequest', {
      title: 'Greet in French',
      description: 'The greeting is French now.',
      draft: true,
    }),
    wait(feedback).say('The draft is open.'),
    ({ text }) => {
      thread = /in thread (\S+):/.exec(text)?.[1];
      return commit('Bonjour !', 'Spell the greeting properly');
    },
    call('Push'),
    () => call('Reply', { text: 'It ends in an exclamation mark now.', thread }),
    say('Both are mended.'),
  ]);

  await test.step('a maintainer turns triggers on, and a developer follow-up', async () => {
    await maintainer.page.goto(`/projects/${projectId}/automation`);
    await maintainer.page.getByRole('button', { name: 'Turn on triggers' }).click();
    await expect(maintainer.page.getByRole('textbox', { name: 'Label' })).toHaveValue('berth');
    await maintainer.page.getByRole('button', { name: 'Add the webhook' }).click();
    await expect.poll(() => repository.call('GET', '/hooks')).toHaveLength(1);
    await developer.page.goto('/settings');
    const followUp = developer.page.getByLabel('Follow up in the sessions that my labels and mentions start');
    await followUp.check();
    await expect
      .poll(() => developer.api.json(z.unknown(), 'GET', '/me/follow-up'))
      .toEqual({ enabled: true });
  });

  const issue = await maintainerOnGitea.openIssue(TITLE, 'Our visitors are in Lyon.');
  const url =
    await test.step('the developer labels an issue, and Berth answers with their session', async () => {
      await developerOnGitea.addLabel(issue, 'berth');
      const deliveries = maintainer.page.getByRole('region', { name: 'Recent labels and mentions' });
      await expect(deliveries).toContainText(/Labelled by developer.*started for Test Developer/);
      return until(
        'the answer',
        async () => /\[a session\]\((\S+)\)/.exec((await bodiesOn(issue)).join())?.[1],
      );
    });

  await test.step('a colleague approves the plan', async () => {
    await developer.page.goto(url);
    await maintainer.page.goto(`${url}/plan`);
    await expect(maintainer.page.getByRole('region', { name: 'Plan', exact: true })).toContainText(
      'Replace the text',
    );
    await maintainer.page.getByRole('button', { name: 'Approve version 1' }).click();
    expect(model.requests[0]?.opening).toContain('Our visitors are in Lyon.');
  });

  const pull =
    await test.step('the server is killed after the push, and the draft has the plan, the proof and the link', async () => {
      await allow('Push these commits?');
      await expect(chat.card('Open this draft pull request?')).toBeVisible();
      await expect(chat.transcript).toContainText('1 check passed');
      await berth.kill();
      await berth.restart();
      await developer.page.reload();
      await allow('Open this draft pull request?');
      const opened = await until('the pull request', async () => (await repository.pulls())[0]);
      expect(opened).toMatchObject({ draft: true, user: { login: 'developer' } });
      for (const part of [
        'The greeting is French now.',
        'Replace the text',
        'Proof',
        `Closes #${issue}`,
        url,
      ])
        expect(opened.body).toContain(part);
      await expect.poll(() => bodiesOn(opened.number)).toEqual([expect.stringContaining('Proof passed')]);
      return opened;
    });

  await test.step('CI fails and a reviewer comments, and the agent mends both and answers', async () => {
    await repository.setStatus(pull.head.sha, 'failure', {
      context: 'spelling',
      description: 'No capital letter',
    });
    const comments = [{ path: 'greeting.txt', line: 1, body: 'Please end with an exclamation mark.' }];
    await maintainerOnGitea.review(pull.number, {
      event: 'REQUEST_CHANGES',
      body: 'One small thing.',
      comments,
    });
    await developer.page.getByRole('button', { name: 'Publish', exact: true }).click();
    const publish = developer.page.getByRole('region', { name: 'Publish', exact: true });
    await expect(publish).toContainText('spelling');
    await expect(publish).toContainText('Please end with an exclamation mark.');
    feedback.open();

    await expect(developer.page.getByRole('button', { name: 'Follow-up: round 1 of 3' })).toBeVisible();
    await allow('Push these commits?');
    await allow('Post this reply?');
    await chat.expectFinished('Both are mended.');
    expect(model.requests[5]?.text).toMatch(/No capital letter.*Please end with an exclamation mark/s);
    const said = (await repository.reviews(pull.number)).flatMap((review) => review.comments);
    expect(said.at(-1)).toMatchObject({
      user: { login: 'developer' },
      body: expect.stringContaining('exclamation mark now'),
    });
    const { head } = await repository.pull(pull.number);
    await expect
      .poll(() => repository.statuses(head.sha))
      .toMatchObject([{ context: 'berth/proof', status: 'success' }]);
  });

  await test.step('a person merges, and the session files itself away', async () => {
    await developer.page.getByRole('button', { name: 'Mark ready for review' }).click();
    await expect.poll(async () => (await repository.pull(pull.number)).draft).toBe(false);
    await maintainerOnGitea.merge(pull.number, 'squash');
    await maintainerOnGitea.deleteBranch(pull.head.ref);
    await expect(
      developer.page.getByText(`The merge of #${pull.number} archived the session.`),
    ).toBeVisible();
    expect(await repository.readFile('greeting.txt')).toBe('Bonjour !\n');
    await expect.poll(() => repository.call('GET', `/issues/${issue}`)).toMatchObject({ state: 'closed' });
  });

  expect(await repository.pulls()).toHaveLength(1);
  expect(await bodiesOn(issue)).toHaveLength(1);
  expect(await bodiesOn(pull.number)).toHaveLength(1);
  expect(model.requests).toHaveLength(9);
  model.assertClean();
});
