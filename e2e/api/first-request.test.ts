import { expect, test } from 'vitest';
import { playTurn } from '@/e2e/support/play-turn';
import { sharedBerth } from '@/e2e/support/shared-berth';

const TOOLS =
  `Agent AskUserQuestion Bash BashOutput Browser Compact Diagnostics Edit ExecuteCode ExitPlanMode Glob Grep
  KillShell LS MultiEdit NotebookEdit Read Skill TodoWrite WebFetch WebSearch Write`.split(/\s+/);

// Only the image has the programs behind ExecuteCode and Diagnostics.
const { model, berth } = await sharedBerth({ backend: 'docker' });

test('the first request has every default tool and the worked examples in 7,000 tokens', async ({
  annotate,
}) => {
  const { api } = berth;
  await api.request('PUT', '/installation/web-search', { modelEndpoints: 'all' });
  const projectId = await api.createProject({
    'README.md': '# Shop\n',
    '.claude/skills/release/SKILL.md': '---\ndescription: Cuts a release.\n---\nTag it.',
  });

  const [{ body, system, headers }] = await playTurn(model, api, await api.createSession(projectId), []);
  const tokens = Math.ceil(Number(headers['content-length']) / 4);
  await annotate(`${tokens} tokens, of which ${Math.ceil(JSON.stringify(body.tools).length / 4)} are tools`);
  expect(body.tools.map(({ name }) => name).sort()).toEqual(TOOLS);
  expect(system.match(/<example>[^<]*\nGood: [^<]*\nBad: [^<]*<\/example>/g)).toHaveLength(3);
  expect(tokens).toBeLessThanOrEqual(7000);
});
