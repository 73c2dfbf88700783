import { BROKEN_FILE, JOB, playJob } from '@/e2e/demo/job-script';
import { SAMPLE_NAME, sampleFiles } from '@/e2e/demo/sample-project';
import { newGate, type ScriptedModel, startScriptedModel } from '@/e2e/model/scripted-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { ADMIN, expect, browserTest as test } from '@/e2e/support/fixtures';
import { type HttpGitHost, startHttpGitHost } from '@/e2e/support/git-servers';
import { createRepository } from '@/e2e/support/repository';
import { BACKENDS } from '@/e2e/support/sandboxes';
import { AccountPages } from './pages/accounts';
import { ChatPane } from './pages/chat';
import { ProjectPages } from './pages/projects';
import { WorkspacePage } from './pages/workspace';

const BRANCH = 'feature/shares';
const GIT_TOKEN = 'dummy-git-token';
const BUG = 'Math.round(cents / count)';
const FIX = 'Math.floor(cents / count)';

for (const backend of BACKENDS) {
  test.describe(`on ${backend}`, () => {
    let model: ScriptedModel;
    let berth: Berth;
    let gitHost: HttpGitHost;
    let gitUrl: string;

    test.beforeAll(async () => {
      model = await startScriptedModel();
      // With the sandboxes that a default installation starts ahead.
      berth = await startBerth({ backend, model, env: { BERTH_WARM_SANDBOXES: undefined } });
      // The code is on the branch alone, so a session that started anywhere else has nothing to fix.
      const repository = createRepository(berth.folder, { 'README.md': 'Nothing here yet.\n' });
      repository.git('switch', '--quiet', '--create', BRANCH);
      repository.commit('Split a bill', sampleFiles());
      repository.git('switch', '--quiet', 'main');
      gitHost = await startHttpGitHost(berth.folder, GIT_TOKEN);
      gitUrl = gitHost.urlOf(repository);
    });

    test.afterAll(async () => {
      gitHost?.close();
      await Promise.all([berth?.dispose(), model?.close()]);
    });

    test('the agent fixes failing tests as a person watches, and a restart loses nothing', async ({
      page,
    }) => {
      test.slow();
      const projects = new ProjectPages(page);
      const workspace = new WorkspacePage(page);
      const chat = new ChatPane(page);
      const beforeEdit = newGate();
      model.otherwise(async (request) => {
        const reply = playJob(request);
        if (reply.parts.some((part) => part.kind === 'call' && part.name === 'Edit')) await beforeEdit.pass();
        return reply;
      });

      await test.step('make the admin account, a project and a session', async () => {
        await new AccountPages(page).createAdmin(berth.setupLink, ADMIN);
        await projects.addProject({ name: SAMPLE_NAME, gitUrl, token: GIT_TOKEN });
        await projects.startSession(BRANCH);
        await expect(workspace.statusBar).toContainText(new RegExp(backend, 'i'));
        await workspace.openFile(BROKEN_FILE);
      });

      await test.step('watch it run the tests, search and read', async () => {
        await chat.send(JOB);
        await expect(chat.calls('Grep')).toContainText('splitEvenly');
        await expect(chat.calls('Read').last()).toContainText(BROKEN_FILE);
        await expect(chat.calls('Bash')).toContainText(/node --test|Run the tests/);
        await expect(chat.todos).toContainText(/Find(ing)? the failing test/);
        await expect(chat.stopButton).toBeVisible();
        await expect(workspace.code).toContainText(BUG);
      });

      await test.step('see the edit arrive in the editor, and the tests pass', async () => {
        beforeEdit.open();
        await expect(workspace.code).toContainText(FIX);
        await expect(workspace.code).not.toContainText(BUG);
        await chat.expectFinished('All 4 tests pass');
        await expect(chat.diff(BROKEN_FILE).getByRole('deletion').first()).toContainText(BUG);
        await expect(chat.diff(BROKEN_FILE).getByRole('insertion').first()).toContainText(FIX);
      });

      await test.step('restart the server, and find everything from the home page', async () => {
        await berth.restart();
        await page.goto(berth.url);
        await expect(page.getByRole('region', { name: 'Projects' })).toContainText(SAMPLE_NAME);
        await projects.session(JOB).getByRole('link').first().click();
        await chat.expectFinished('All 4 tests pass');
        await expect(chat.diff(BROKEN_FILE)).toHaveCount(1);
        await workspace.openFile(BROKEN_FILE);
        await expect(workspace.code).toContainText(FIX);
      });

      await test.step('carry on in the same conversation and files', async () => {
        await chat.send('do any tests still fail?');
        await chat.expectFinished('No test fails here');
        expect(model.requests.at(-1)?.opening).toContain(JOB);
        model.assertClean();
      });
    });
  });
}
