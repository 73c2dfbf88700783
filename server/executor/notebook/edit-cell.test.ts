import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellIds, editCell } from './edit-cell';

const code = (id, source, outputs = []) => ({
  cell_type: 'code',
  execution_count: outputs.length > 0 ? 3 : null,
  id,
  metadata: {},
  outputs,
  source,
});
const notebook = (cells, indent = 1, minor = 5) =>
  JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: minor }, null, indent);
const printed = [{ output_type: 'stream', text: ['1\n'] }];

function edited(text, edit) {
  const { replacement, ...change } = editCell(text, { mode: 'replace', source: '', ...edit });
  return {
    ...change,
    text: text.slice(0, replacement.start) + replacement.text + text.slice(replacement.end),
  };
}

test('any edit gives the text that the notebook’s own writer would have saved', () => {
  const choices = fc.record({
    indent: fc.constantFrom(0, 1, 2, 4, '\t'),
    count: fc.integer({ min: 0, max: 3 }),
    place: fc.nat(2),
    mode: fc.constantFrom('replace', 'insert', 'delete'),
    lines: fc.array(fc.constantFrom('a = "b"\n', '\n', '\t$& \\n 漢😀\n')),
  });
  fc.assert(
    fc.property(choices, ({ indent, count, place, mode, lines }) => {
      fc.pre(mode === 'insert' || place < count);
      const cells = Array.from({ length: count }, (_, index) => code(`c${index}`, ['old'], printed));
      const edit = { mode, cellId: cells[place]?.id, source: lines.join('') };
      const { text, cellId } = edited(notebook(cells, indent), edit);
      const expected =
        mode === 'insert'
          ? cells.toSpliced(place < count ? place + 1 : 0, 0, code(cellId, lines))
          : cells.toSpliced(place, 1, ...(mode === 'replace' ? [code(cellId, lines)] : []));
      expect(text).toBe(notebook(expected, indent));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('numbers, escapes and key order survive, also in the edited cell', () => {
  const odd = '"metadata":{"b":12345678901234567890, "1":1.0,"é":"\\u00e9"}';
  const text = (source) =>
    `{"cells":[{"source":"${source}",${odd},"cell_type":"raw"},  {${odd}, "cell_type" : "raw"}],${odd}}`;
  expect(edited(text('old'), { cellId: 'cell-0', source: 'new\r\nline' }).text).toBe(text('new\\nline'));
});

test('a changed type takes the fields of that type, and shows in the diff', () => {
  const prose = edited(notebook([code('a', ['x'], printed)]), { cellId: 'a', source: 'x', type: 'markdown' });
  expect(prose.text).toBe(notebook([{ cell_type: 'markdown', id: 'a', metadata: {}, source: ['x'] }]));
  expect(prose.diff.hunks[0].lines).toEqual(['-[code cell]', '+[markdown cell]', ' x', '-[1 output]']);
  expect(edited(prose.text, { cellId: 'a', source: 'x', type: 'code' }).text).toBe(
    notebook([code('a', ['x'])]),
  );
});

test('the same source keeps its outputs', () => {
  const text = notebook([code('a', ['x'], printed)]);
  expect(edited(text, { cellId: 'a', source: 'x' })).toMatchObject({ text, clearedOutputs: 0 });
});

test('a notebook from before cell ids gains none, and says that its positions moved', () => {
  const old = (...sources) =>
    notebook(
      sources.map((source) => code(undefined, [source])),
      1,
      2,
    );
  expect(edited(old('a', 'c'), { mode: 'insert', cellId: 'cell-0', source: 'b' })).toMatchObject({
    text: old('a', 'b', 'c'),
    cellId: 'cell-1',
    renumbered: true,
  });
});

test('every cell gets an id of its own', () => {
  expect(cellIds(['x', 'x', undefined, 'cell-2'])).toEqual(['cell-0', 'cell-1', 'cell-2_', 'cell-2']);
});

test.each([
  [notebook([code('a', [])]), 'b', 'No cell has the id "b". The ids are: a'],
  [notebook([code('a', [])]), undefined, 'cell_id is needed'],
  [notebook([code('a', [])]).slice(0, -1), 'a', 'not a valid version 4 notebook'],
  ['{"worksheets": []}', 'a', 'not a valid version 4 notebook'],
])('an edit that cannot be made names the cause (%#)', (text, cellId, cause) => {
  expect(() => edited(text, { cellId })).toThrow(cause);
});
