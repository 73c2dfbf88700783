import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createRepository, type Files } from '@/e2e/support/repository';
import type { ForgeKind } from '@/lib/protocol/forge';
import { readBlob } from '@/server/projects/mirror-contents';
import { mirrorObjects } from '@/server/projects/mirror-objects';
import { templatesIn } from './templates';

const root = mkdtempSync(join(tmpdir(), 'berth-templates-'));
afterAll(() => rmSync(root, { recursive: true }));

function templatesOf(kind: ForgeKind, files: Files): ReturnType<typeof templatesIn> {
  const repository = createRepository(root, files);
  const [folder, commit] = [join(repository.path, '.git'), repository.git('rev-parse', 'HEAD')];
  return templatesIn(
    { objects: mirrorObjects(folder), readFile: (path) => readBlob(folder, commit, path, 1e6) },
    commit,
    kind,
  );
}

test("GitHub's usual template is the one in .github, in any case and encoding, and the others can be chosen", async () => {
  const files = {
    'docs/pull_request_template.md': 'Loses',
    '.github/Pull_Request_Template.txt': Buffer.from('\uFEFF## Why\r\n<!-- Say -->\r\n', 'utf16le'),
    '.github/PULL_REQUEST_TEMPLATE/release.md': 'Release',
    '.gitlab/merge_request_templates/Default.md': 'Elsewhere',
  };
  expect(await templatesOf('github', files)).toEqual([
    { path: '.github/Pull_Request_Template.txt', text: '## Why\n<!-- Say -->', usual: true },
    { path: '.github/PULL_REQUEST_TEMPLATE/release.md', text: 'Release', usual: false },
  ]);
});

test('on GitLab only Default.md is usual', async () => {
  const bug = { '.gitlab/merge_request_templates/Bug.md': 'Bug' };
  expect(await templatesOf('gitlab', bug)).toMatchObject([{ text: 'Bug', usual: false }]);
  expect(
    await templatesOf('gitlab', { ...bug, '.gitlab/merge_request_templates/default.md': 'Usual' }),
  ).toMatchObject([{ text: 'Usual', usual: true }, { text: 'Bug' }]);
});

test('a Gitea form becomes Markdown, and a broken one is no template', async () => {
  const form = `
name: Change
body:
  - { type: markdown, attributes: { value: Thank you } }
  - { type: textarea, attributes: { label: Why } }
  - { type: dropdown, attributes: { label: Size, options: [1, large] } }
  - { type: checkboxes, attributes: { label: Done, options: [{ label: Tests }, { label: Docs }] } }
`;
  expect(await templatesOf('gitea', { '.gitea/pull_request_template.yaml': form })).toMatchObject([
    { text: '### Why\n\n### Size\n\n### Done\n\n- [ ] Tests\n- [ ] Docs' },
  ]);
  for (const broken of ['body: [', 'body: *nowhere'])
    expect(await templatesOf('gitea', { 'PULL_REQUEST_TEMPLATE.yml': broken })).toEqual([]);
});
