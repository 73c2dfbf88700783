import { expect, test, vi } from 'vitest';
import { commitFact } from './commit-facts';

const hash = (n) => n.toString(16).padStart(40, '0');

function counted() {
  const read = vi.fn(async (folder, commit) => `${folder} ${commit}`);
  return { read, fact: commitFact(read) };
}

test('a commit is read once for each repository, and a name each time', async () => {
  const { read, fact } = counted();
  const asked = [
    ['a', hash(1)],
    ['b', hash(1)],
    ['a', 'main'],
  ];
  for (const [folder, commit] of [...asked, ...asked]) {
    expect(await fact(folder, commit)).toBe(`${folder} ${commit}`);
  }
  expect(read.mock.calls).toEqual([...asked, ['a', 'main']]);
});

test('a failure is not kept, nor are old commits', async () => {
  const { read, fact } = counted();
  read.mockRejectedValueOnce(new Error('The mirror is missing.'));
  await expect(fact('a', hash(0))).rejects.toThrow('missing');
  for (let n = 0; n <= 200; n++) expect(await fact('a', hash(n))).toBe(`a ${hash(n)}`);
  read.mockClear();
  await Promise.all([fact('a', hash(200)), fact('a', hash(0))]);
  expect(read.mock.calls).toEqual([['a', hash(0)]]);
});
