import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ApiError } from '@/components/platform/api';
import { windowDrafts } from '@/components/platform/browser-storage';
import { OpenFiles } from './open-files';
import { rememberTabs, restoreTabs } from './remembered-tabs';
import { isDirty } from './tab';

/** A disk whose answers arrive when `delay` lets them. A file's hash is its text. */
function setUp(files: Record<string, string>, delay = <T>(answer: Promise<T>) => answer) {
  const read = async (path: string) => {
    const text = files[path];
    if (text === undefined) throw new ApiError(404, 'not_found', 'No such file');
    return { text, hash: text, encoding: 'utf-8' };
  };
  const save = async (path: string, text: string, hash: string | null) => {
    if ((files[path] ?? null) !== hash) throw new ApiError(412, 'stale', 'Changed');
    files[path] = text;
    return text;
  };
  const disk = {
    read: (path: string) => delay(read(path)),
    save: (...args: Parameters<typeof save>) => delay(save(...args)),
  };
  const editor = new OpenFiles(disk);
  return {
    disk,
    editor,
    tabs: () => editor.store.getState().tabs,
    first: () => editor.store.getState().tabs[0],
  };
}

function memoryStorage() {
  const values = new Map<string, unknown>();
  return {
    read: <T>(key: string, schema: { safeParse(value: unknown): { data?: T } }) =>
      schema.safeParse(values.get(key)).data,
    write(key: string, value: unknown) {
      if (value === undefined) values.delete(key);
      else values.set(key, value);
      return true;
    },
    keys: () => [...values.keys()],
  };
}

test('typing during a read is kept, and the newer file is held back', async () => {
  const files = { a: 'one' };
  const { editor, first } = setUp(files);
  await editor.open('a');
  files.a = 'theirs';
  const reading = editor.refresh();
  editor.type(1, 'mine');
  await reading;
  expect(first()?.document).toMatchObject({ text: 'mine', theirs: { text: 'theirs' } });
});

test('a stale save becomes a conflict, and keeping mine overwrites only the version that was shown', async () => {
  const files = { a: 'one' };
  const { editor, first } = setUp(files);
  await editor.open('a');
  editor.type(1, 'mine');
  files.a = 'two';
  expect(await editor.save(1)).toBe(false);
  expect(first()).toMatchObject({ saveError: undefined, document: { theirs: { text: 'two' } } });

  files.a = 'three';
  expect(await editor.keepMine(1)).toBe(false);
  expect(files.a).toBe('three');
  expect(await editor.keepMine(1)).toBe(true);
  expect(files.a).toBe('mine');
});

test('no order of typing, saves, outside writes and answers loses a key or an outside write', async () => {
  const steps = fc.array(fc.constantFrom('type', 'save', 'write', 'refresh', 'answer', 'answer'), {
    maxLength: 30,
    size: 'max',
  });
  const property = fc.asyncProperty(fc.scheduler(), steps, async (scheduler, order) => {
    const files = { a: '' };
    const { editor, first } = setUp(files, (answer) => {
      answer.catch(() => {});
      return scheduler.schedule(answer);
    });
    await scheduler.waitFor(editor.open('a'));
    const done = (step: string) => order.filter((other) => other === step).length;
    for (const step of order) {
      if (step === 'type') editor.type(1, `${first()?.document?.text}t`);
      if (step === 'write') files.a += 'w';
      if (step === 'save') void editor.save(1);
      if (step === 'refresh') void editor.refresh();
      if (step === 'answer' && scheduler.count() > 0) await scheduler.waitNext(1);
      await new Promise(setImmediate);
    }
    await scheduler.waitFor(editor.refresh());
    const document = first()?.document;
    expect(document?.text.replaceAll('w', '')).toHaveLength(done('type'));
    expect(files.a.replaceAll('t', '')).toHaveLength(done('write'));
    expect(document?.theirs?.text ?? document?.base.text).toBe(files.a);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('deleting a folder closes its clean tabs, and saving a dirty one brings its file back', async () => {
  const files: Record<string, string> = { 'd/a': 'a', 'd/b': 'b', dd: 'beside' };
  const { editor, tabs } = setUp(files);
  for (const path of Object.keys(files)) await editor.open(path);
  editor.type(2, 'typed');
  delete files['d/a'];
  delete files['d/b'];
  await editor.removed('d');
  expect(tabs().map((tab) => [tab.path, tab.document?.deleted])).toEqual([
    ['d/b', true],
    ['dd', undefined],
  ]);
  await editor.save(2);
  expect(files['d/b']).toBe('typed');
});

test('a preview gives way to the next, unless it was typed in', async () => {
  const { editor, tabs } = setUp({ a: '', b: '', c: '' });
  await editor.open('a', { preview: true });
  await editor.open('b', { preview: true });
  editor.type(2, 'typed');
  await editor.open('c', { preview: true });
  expect(tabs().map((tab) => tab.path)).toEqual(['b', 'c']);
});

/** A page load. `own` is its window's, and `shared` the browser's. */
const load = (shared = memoryStorage(), own = memoryStorage()) => ({
  ...shared,
  drafts: windowDrafts(shared, own),
});

test('two windows keep their own drafts of one file, also once both are closed', async () => {
  const { disk } = setUp({ a: 'one' });
  const [shared, left, right] = [memoryStorage(), memoryStorage(), memoryStorage()];
  const visit = async (own = memoryStorage()) => {
    const storage = load(shared, own);
    const editor = new OpenFiles(disk, restoreTabs(storage));
    await editor.open('a');
    const type = (text: string) => {
      const before = editor.store.getState();
      editor.type(1, text);
      rememberTabs(storage, editor.store.getState(), before);
    };
    return { type, text: editor.store.getState().tabs[0].document.text };
  };
  const [first, second] = [await visit(left), await visit(right)];
  first.type('left');
  second.type('right');
  expect([(await visit(left)).text, (await visit(right)).text]).toEqual(['left', 'right']);

  // Each new window finds one of them, and here undoes it.
  const found = [];
  for (const _window of [1, 2, 3]) {
    const { text, type } = await visit();
    found.push(text);
    type('one');
  }
  expect([found.slice(0, 2).toSorted(), found[2]]).toEqual([['left', 'right'], 'one']);
});

test('a draft that version 0.1.0 left is restored', () => {
  const storage = load();
  storage.write('draft:a', { text: 'old', hash: 'one' });
  expect(restoreTabs(storage).tabs).toMatchObject([{ path: 'a', document: { text: 'old' } }]);
});

test('keys are held for a file that is opening, but not for one that cannot be shown', async () => {
  const { editor } = setUp({ a: 'one' });
  const press = (key: string, more = {}) =>
    editor.typeAhead.press({ key, getModifierState: () => false, ...more });
  const opening = editor.open('a', { focus: true });
  const taken = [
    press('Enter', { repeat: true }),
    press('é'),
    press('s', { ctrlKey: true }),
    press('Backspace'),
  ];
  expect(taken).toEqual([true, true, false, true]);
  await opening;
  expect(editor.typeAhead.take('a')).toEqual([{ command: 'type', text: 'é' }, { command: 'deleteLeft' }]);
  expect(press('x')).toBe(false);

  await editor.open('missing', { focus: true });
  expect(press('x')).toBe(false);
  void editor.open('logo.png', { focus: true });
  expect(press('x')).toBe(false);
});

test('a restored draft meets a file that changed meanwhile as a conflict', async () => {
  const files = { a: 'one', b: 'one' };
  const { editor, disk } = setUp(files);
  const storage = load();
  await editor.open('a');
  await editor.open('b');
  editor.type(1, 'draft a');
  editor.type(2, 'draft b');
  rememberTabs(storage, editor.store.getState(), { tabs: [] });
  // Another window, which has neither file open.
  rememberTabs(storage, { tabs: [] }, { tabs: [] });

  files.b = 'two';
  const later = new OpenFiles(disk, restoreTabs(storage));
  await later.refresh();
  const seen = later.store
    .getState()
    .tabs.map(({ document }) => [document?.text, isDirty(document), document?.theirs?.text]);
  expect(seen).toEqual([
    ['draft a', true, undefined],
    ['draft b', true, 'two'],
  ]);
});
