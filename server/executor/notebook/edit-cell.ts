// Works on the notebook's text: parsing it and writing it back would respell numbers, escapes and indentation.
import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser';
import type { CellChange, CellEdit } from '@/lib/executor/notebook';
import { OperationFailure } from '@/lib/executor/operation';
import { hashOf } from '@/server/executor/files/load';
import { diffBetween, type Replacement } from '@/server/executor/text/differences';
import { withLf } from '@/server/executor/text/text-file';

const LISTED_IDS = 40;
const NOT_RUN = { execution_count: null, outputs: [] };

interface Notebook {
  text: string;
  list: Node;
  cells: Node[];
  ids: string[];
  /** One level of indentation. A notebook on one line has none. */
  indent?: string;
  wantsIds: boolean;
}

type Edited = CellChange & { replacement: Replacement };

export function editCell(text: string, edit: CellEdit): Edited {
  const notebook = parse(text);
  const source = withLf(edit.source).toWellFormed();
  if (edit.mode === 'insert') return insert(notebook, { ...edit, source });
  const { cell, index, cellId } = find(notebook, edit.cellId);
  const change =
    edit.mode === 'delete' ? remove(notebook, cell, index) : replace(notebook, cell, source, edit.type);
  return { ...change, cellId, number: index + 1 };
}

function parse(text: string): Notebook {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  const list = member(root, 'cells');
  const cells = list?.children ?? [];
  if (errors.length > 0 || list?.type !== 'array' || cells.some((cell) => !textAt(cell, 'cell_type'))) {
    throw invalid(
      'The file is not a valid version 4 notebook. Mend its JSON with Edit, or replace it with Write.',
    );
  }
  const stored = cells.map((cell) => textAt(cell, 'id'));
  // Before version 4.5 an id makes a notebook invalid, and since then the lack of one does.
  const wantsIds = member(root, 'nbformat_minor')?.value >= 5 || stored.some(Boolean);
  return { text, list, cells, ids: cellIds(stored), indent: /^\s*\{\s*\n([ \t]*)/.exec(text)?.[1], wantsIds };
}

function find({ cells, ids }: Notebook, cellId = ''): { cell: Node; index: number; cellId: string } {
  const index = ids.indexOf(cellId);
  const cell = cells[index];
  if (cell) return { cell, index, cellId };
  const problem = cellId
    ? `No cell has the id "${cellId}".`
    : 'cell_id is needed to replace or delete a cell.';
  const listed = ids.slice(0, LISTED_IDS).join(', ') + (ids.length > LISTED_IDS ? ', …' : '');
  throw invalid(`${problem} ${ids.length > 0 ? `The ids are: ${listed}` : 'The notebook has no cells.'}`);
}

function insert(notebook: Notebook, { cellId: after, type = 'code', source }: CellEdit): Edited {
  const { text, list, cells, wantsIds } = notebook;
  const previous = after === undefined ? undefined : find(notebook, after);
  const index = previous ? previous.index + 1 : 0;
  // Not random, so that the change that is made is the one that was previewed.
  const id = wantsIds ? hashOf([Buffer.from(text), Buffer.from(source)]).slice(0, 8) : undefined;
  const fields = {
    cell_type: type,
    id,
    metadata: {},
    source: linesOf(source),
    ...(type === 'code' && NOT_RUN),
  };
  const json = cellJson(notebook, [], fields);

  const gap = lineAt(notebook, 2);
  const [first] = cells;
  const replacement = previous
    ? { start: endOf(previous.cell), end: endOf(previous.cell), text: `,${gap}${json}` }
    : first
      ? { start: first.offset, end: first.offset, text: `${json},${gap}` }
      : { start: list.offset, end: endOf(list), text: `[${gap}${json}${lineAt(notebook, 1)}]` };
  const stored = cells.map((cell) => textAt(cell, 'id'));
  return {
    replacement,
    number: index + 1,
    cellId: cellIds(stored.toSpliced(index, 0, id))[index] ?? '',
    diff: diffBetween('', shown(type, source, 0)),
    clearedOutputs: 0,
    renumbered: hasPositionalIds(notebook, index),
  };
}

function replace(
  notebook: Notebook,
  cell: Node,
  source: string,
  newType?: string,
): Omit<Edited, 'cellId' | 'number'> {
  const before = contentOf(cell);
  const type = newType ?? before.type;
  const span = { start: cell.offset, end: endOf(cell) };
  if (type === before.type && source === before.source) {
    const replacement = { ...span, text: notebook.text.slice(span.start, span.end) };
    return { replacement, diff: diffBetween('', ''), clearedOutputs: 0, renumbered: false };
  }
  const fields = {
    cell_type: type,
    source: member(cell, 'source')?.type === 'string' ? source : linesOf(source),
    ...(type === 'code'
      ? { ...NOT_RUN, attachments: undefined }
      : { execution_count: undefined, outputs: undefined }),
  };
  return {
    replacement: { ...span, text: cellJson(notebook, cell.children ?? [], fields) },
    diff: diffBetween(shown(before.type, before.source, before.outputs), shown(type, source, 0)),
    clearedOutputs: before.outputs,
    renumbered: false,
  };
}

function remove(notebook: Notebook, cell: Node, index: number): Omit<Edited, 'cellId' | 'number'> {
  const { list, cells } = notebook;
  const [previous, next] = [cells[index - 1], cells[index + 1]];
  const span = next
    ? { start: cell.offset, end: next.offset }
    : previous
      ? { start: endOf(previous), end: endOf(cell) }
      : { start: list.offset + 1, end: endOf(list) - 1 };
  const { type, source, outputs } = contentOf(cell);
  return {
    replacement: { ...span, text: '' },
    diff: diffBetween(shown(type, source, outputs), ''),
    clearedOutputs: 0,
    renumbered: hasPositionalIds(notebook, index + 1),
  };
}

/** A cell with `fields` set, or removed where undefined. Its other properties are copied as they are spelled. */
function cellJson(notebook: Notebook, properties: Node[], fields: Record<string, unknown>): string {
  const { text, indent } = notebook;
  const gap = lineAt(notebook, 3);
  const entries = properties.map((property) => ({
    key: String(property.children?.[0]?.value),
    json: text.slice(property.offset, endOf(property)),
  }));
  for (const [key, value] of Object.entries(fields)) {
    const present = entries.findIndex((entry) => entry.key === key);
    // Jupyter writes keys in alphabetical order.
    const place = present >= 0 ? present : entries.findLastIndex((entry) => entry.key < key) + 1;
    if (present >= 0) entries.splice(present, 1);
    if (value === undefined) continue;
    const json = JSON.stringify(value, null, indent).replaceAll('\n', gap);
    entries.splice(place, 0, { key, json: `"${key}":${indent === undefined ? '' : ' '}${json}` });
  }
  return `{${entries.map(({ json }) => gap + json).join(',')}${lineAt(notebook, 2)}}`;
}

function contentOf(cell: Node): { type: string; source: string; outputs: number } {
  const source = member(cell, 'source');
  return {
    type: textAt(cell, 'cell_type') ?? '',
    source: withLf([source ? getNodeValue(source) : ''].flat().join('')),
    outputs: member(cell, 'outputs')?.children?.length ?? 0,
  };
}

/** A cell as a person reviews it, so that a changed type and lost outputs are in the diff too. */
function shown(type: string, source: string, outputs: number): string {
  const results = outputs === 0 ? '' : `[${outputs} ${outputs === 1 ? 'output' : 'outputs'}]\n`;
  return `[${type} cell]\n${source}\n${results}`;
}

function hasPositionalIds({ cells, ids }: Notebook, from: number): boolean {
  return cells.some((cell, index) => index >= from && textAt(cell, 'id') !== ids[index]);
}

function member(object: Node | undefined, key: string): Node | undefined {
  return object && findNodeAtLocation(object, [key]);
}

function textAt(object: Node, key: string): string | undefined {
  const value: unknown = member(object, key)?.value;
  return typeof value === 'string' ? value : undefined;
}

const lineAt = ({ indent }: Notebook, depth: number): string =>
  indent === undefined ? '' : `\n${indent.repeat(depth)}`;
const linesOf = (source: string): string[] => source.match(/[^\n]*\n|[^\n]+/g) ?? [];
const endOf = ({ offset, length }: Node): number => offset + length;
const invalid = (message: string): OperationFailure => new OperationFailure('invalid', message);

/** What each cell is called. One with no id of its own, or a shared one, goes by its position from 0. */
export function cellIds(stored: (string | undefined)[]): string[] {
  const uses = new Map<string | undefined, number>();
  for (const id of stored) uses.set(id, (uses.get(id) ?? 0) + 1);
  return stored.map((id, index) => {
    if (id && id.length <= 64 && uses.get(id) === 1) return id;
    let name = `cell-${index}`;
    while (uses.has(name)) name += '_';
    return name;
  });
}
