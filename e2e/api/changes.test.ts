import { expect, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { playTurn } from '@/e2e/support/play-turn';
import type { Files } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { changeList, fileVersions } from '@/lib/protocol/changes';

const { model, berth } = await sharedBerth();

const POEM = Array.from({ length: 12 }, (_, line) => `line ${line} of the poem\n`).join('');
const ODD = '-资料 [id] *\t<b>\n.txt';

async function start(files?: Files) {
  const { api } = berth;
  const project = files
    ? await api.createProject(files)
    : (await (await api.request('POST', '/projects', { name: 'empty' })).json()).id;
  const id = await api.createSession(project);
  const at = `/sessions/${id}`;
  const shell = agentShell(api, model, id);
  const list = async (scope = 'session') =>
    (await api.json(changeList, 'GET', `${at}/changes?scope=${scope}`)).files;
  const open = (target: Record<string, string>) =>
    api.json(fileVersions, 'GET', `${at}/changes/file?${new URLSearchParams(target)}`);
  const hashesOf = async (target: Record<string, string>) => {
    const { before, after } = await open(target);
    return { before: before?.hash ?? null, after: after?.hash ?? null };
  };
  const answer = async (response: Response) => ({
    status: response.status,
    ...(response.status === 204 ? {} : await response.json()),
  });
  return {
    id,
    open,
    hashesOf,
    list,
    run: (command: string) => shell.run(command),
    summary: async (scope?: string) =>
      (await list(scope)).map(({ status, oldPath, path, lines }) =>
        [status, oldPath, path, lines && `+${lines.added} -${lines.removed}`].filter(Boolean).join(' '),
      ),
    put: (path: string, bytes: string | Uint8Array) =>
      api.request('PUT', `${at}/file?${new URLSearchParams({ path })}`, Buffer.from(bytes)),
    bytes: async (path: string) =>
      Buffer.from(await (await api.request('GET', `${at}/file?path=${path}`)).arrayBuffer()),
    revert: async (target: Record<string, string>, more: object = {}) =>
      answer(
        await api.request('POST', `${at}/reverts`, { ...target, hashes: await hashesOf(target), ...more }),
      ),
    undo: async (revertId: string) => answer(await api.request('DELETE', `${at}/reverts/${revertId}`)),
  };
}

test('every kind of change is listed, reverted and brought back, whether committed or not', async () => {
  const session = await start({
    '.gitignore': '*.log\n',
    'committed.txt': 'a\n',
    'gone/deep/file.txt': 'one\ntwo\n',
    'old.txt': POEM,
    'run.sh': 'true\n',
    'touched.txt': 'same\n',
    'was-a-file': 'plain\n',
  });
  await session.put(ODD, 'odd\n');
  await session.run(`echo b >> committed.txt; git commit -qm Work committed.txt; rm -r gone; mv old.txt new.txt; echo more >> new.txt
    chmod +x run.sh; touch touched.txt ignored.log; ln -sf /etc/passwd was-a-file; mkdir -p fresh/in; printf '\\0\\1' > fresh/in/data.bin`);
  const all = [
    `added ${ODD} +1 -0`,
    'modified committed.txt +1 -0',
    'added fresh/in/data.bin',
    'deleted gone/deep/file.txt +0 -2',
    'renamed old.txt new.txt +1 -0',
    'modified run.sh +0 -0',
    'modified was-a-file +1 -1',
  ];
  expect(await session.summary()).toEqual(all);
  expect(await session.summary('uncommitted')).toEqual(all.filter((line) => !line.includes('committed')));
  expect(await session.open({ path: 'was-a-file' })).toMatchObject({
    before: { kind: 'text', text: 'plain\n' },
    after: { kind: 'link', text: '/etc/passwd' },
  });

  const reverts = [];
  for (const { path, oldPath } of await session.list())
    reverts.push(await session.revert({ path, ...(oldPath && { oldPath }) }));
  expect(reverts.map(({ status }) => status)).toEqual(all.map(() => 201));
  expect(await session.summary()).toEqual([]);
  expect(await session.run('ls')).not.toContain('fresh');

  for (const { id } of reverts) expect(await session.undo(id)).toEqual({ status: 204 });
  expect(await session.summary()).toEqual(all);
  expect((await session.undo(reverts[0].id)).error.message).toContain('undone already');
  expect((await session.undo('..%2F..')).status).toBe(400);
});

test('a hunk is reverted in the file’s own encoding, only as reviewed, and the agent is told', async () => {
  const utf16 = (text: string) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const session = await start({
    'wide.txt': utf16('é\nkept\n二\nend'),
    '.gitattributes': '*.bat text eol=crlf\n',
    'go.bat': 'a\r\nb\r\n',
  });
  const path = 'wide.txt';
  await session.put(path, utf16('É\nkept\nend'));
  await session.put('go.bat', 'changed\r\n');
  await playTurn(model, berth.api, session.id, [call('Read', { file_path: '/workspace/wide.txt' })]);
  expect((await session.open({ path })).after).toMatchObject({
    text: 'É\nkept\nend',
    format: 'UTF-16LE with BOM',
    endings: 'CRLF',
  });

  const hashes = await session.hashesOf({ path });
  const hunk = { before: { start: 3, count: 1 }, after: { start: 3, count: 0 } };
  const beyond = { ...hunk, after: { start: 3, count: 9 } };
  expect((await session.revert({ path }, { hunk: beyond })).error.message).toContain('beyond the end');
  const { id } = await session.revert({ path }, { hunk });
  expect(await session.bytes(path)).toEqual(utf16('É\nkept\n二\nend'));
  expect(await session.revert({ path }, { hunk, hashes })).toMatchObject({ status: 412 });
  const [request] = await playTurn(model, berth.api, session.id, []);
  expect(request.text).toMatch(/A person has changed these files.*wide\.txt/s);

  await session.put(path, 'newer work');
  expect(await session.undo(id)).toMatchObject({ status: 412 });
  expect(String(await session.bytes(path))).toBe('newer work');

  await session.revert({ path: 'go.bat' });
  expect(String(await session.bytes('go.bat'))).toBe('a\r\nb\r\n');
});

test('looking leaves .git as it is, and runs no diff driver, hook or monitor', async () => {
  const session = await start({ 'a.txt': 'a\n', '.gitattributes': '* diff=own\n' });
  const state = 'find .git -type f -exec md5sum {} + | sort | md5sum; ls ~/ran';
  const before =
    await session.run(`printf '#!/bin/sh\\ntouch ~/ran\\n' > ~/driver; chmod +x ~/driver; mkdir -p .git/hooks; cp ~/driver .git/hooks/post-index-change
    for key in diff.external diff.own.command diff.own.textconv core.fsmonitor; do git config $key ~/driver; done
    echo b >> a.txt; echo new > b.txt; touch .git/index.lock; ${state}`);
  expect(before).toContain('No such file');
  expect(await session.summary()).toEqual(['modified a.txt +1 -0', 'added b.txt +1 -0']);
  expect((await session.revert({ path: 'a.txt' })).status).toBe(201);
  expect(await session.run(state)).toBe(before);
});

test('what cannot be compared or reverted says why, in a repository without commits too', async () => {
  const session = await start();
  await session.run(`seq 1000000 > big.txt; printf 'GIF89a' > dot.gif; ln -s /etc out; mkfifo pipe; git init -q unborn
    git init -q inner; git -C inner -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m Start`);
  for (const scope of ['session', 'uncommitted'])
    expect((await session.list(scope)).map(({ path }) => path)).toEqual([
      'big.txt',
      'dot.gif',
      'inner',
      'out',
    ]);
  const kindOf = async (path: string) => (await session.open({ path })).after?.kind;
  expect(await Promise.all(['big.txt', 'dot.gif', 'inner', 'out/passwd', 'pipe'].map(kindOf))).toEqual([
    'large',
    'image',
    'repository',
    undefined,
    undefined,
  ]);
  expect((await session.revert({ path: 'inner' })).error.message).toContain('a repository of its own');
  for (const path of ['../x', '/etc/passwd', '.git/config', 'a\0b'])
    await expect(session.open({ path })).rejects.toThrow(/400.*inside the workspace/);

  await session.run('rm -rf .git');
  await expect(session.list()).rejects.toThrow(/Git could not compare the files.*not a git repository/);
});

test('the last turn is compared with its checkpoint, and what that left out is not taken for new', async () => {
  const session = await start({ '.gitignore': '.env\n', 'a.txt': 'one\n', 'poem.txt': POEM });
  expect(await session.summary('turn')).toEqual([]);
  await session.run('echo two >> a.txt; echo early > early.txt; echo key > .env; truncate -s 21M large.bin');
  await session.run(
    'echo three >> a.txt; mv poem.txt verse.txt; rm early.txt .gitignore; git add a.txt; git commit -qm Work',
  );
  expect(await session.summary('turn')).toEqual([
    'deleted .gitignore +0 -1',
    'modified a.txt +1 -0',
    'deleted early.txt +0 -1',
    'renamed poem.txt verse.txt +0 -0',
  ]);
  await expect(session.revert({ scope: 'turn', path: '.env' })).rejects.toThrow('does not cover .env');

  for (const path of ['a.txt', 'early.txt', '.gitignore']) await session.revert({ scope: 'turn', path });
  await session.revert({ scope: 'turn', path: 'verse.txt', oldPath: 'poem.txt' });
  expect(await session.summary('turn')).toEqual([]);
  expect(String(await session.bytes('a.txt'))).toBe('one\ntwo\n');
});
