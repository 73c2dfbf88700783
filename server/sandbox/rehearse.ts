import { runCommand } from '@/lib/executor/commands';
import { findPaths, removePath, writeFile } from '@/lib/executor/files';
import { pathKinds } from '@/lib/executor/paths';
import { findFiles, searchText } from '@/lib/executor/search';
import { editText, readLines } from '@/lib/executor/text';
import { openPort } from '@/lib/executor/tunnels';
import { PROXY_PORT } from './network/proxy-environment';
import type { Executor } from './sandbox';

const FOLDER = '/tmp/berth-rehearsal';
const FILE = `${FOLDER}/notes.txt`;
const HIDDEN = { patterns: [] };

/** Makes an agent's commonest calls on a scratch file, since each takes several times as long on its first use. */
export async function rehearse(sandbox: Executor): Promise<void> {
  const path = FILE;
  const { hash } = await sandbox.call(writeFile, { path }, { body: Buffer.from('one\ntwo\nthree\n') });
  await sandbox.call(findPaths, { paths: [path] });
  await sandbox.call(pathKinds, { paths: [path] });
  await sandbox.call(readLines, { path, firstLine: 1, maxLines: 10, maxLineChars: 80, maxChars: 800 });
  const edits = [{ oldText: 'two', newText: 'half', all: false }];
  await sandbox.call(editText, { path, expectedHash: hash, edits });
  await sandbox.call(findFiles, { folder: FOLDER, pattern: '**/*.txt', limit: 10, hidden: HIDDEN });
  await sandbox.call(searchText, {
    path: FOLDER,
    pattern: 'half',
    mode: 'content',
    globs: [],
    globBase: FOLDER,
    ignoreCase: false,
    multiline: false,
    onlyMatching: false,
    before: 0,
    after: 0,
    hidden: HIDDEN,
    offset: 0,
    limit: 10,
  });
  await sandbox.call(openPort, { port: PROXY_PORT });
  await sandbox.call(runCommand, { id: 'rehearsal', command: 'git --version', cwd: FOLDER });
  await sandbox.call(removePath, { path: FOLDER });
}
