import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openDatabase } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import { insertSession } from '@/server/db/sessions';
import { SessionLog } from '@/server/log/session-log';
import { Refusal } from '@/server/platform/refusal';
import { Board } from './board';

const database = openDatabase();
// These sessions have no project and no owner.
database.$client.pragma('foreign_keys = OFF');

const MEMBERS = ['a', 'b', 'c'].map((name) => ({ id: name, name }));
const [A, B] = MEMBERS;

function newBoard() {
  const id = randomUUID();
  const names = { projectId: id, ownerId: id, ref: 'main', branch: id, sandboxId: id };
  const row = insertSession(database, { id, ...names, mode: 'sandbox', createdAt: '', updatedAt: '' });
  const boot = () => {
    const log = new SessionLog(database, row);
    return { id, log, board: new Board(database, log), boot };
  };
  return boot();
}

const add = (board, links = {}) => board.add({ subject: 'Work', description: '', ...links }, A);

test('finishing or cancelling a task unblocks its dependants', () => {
  const { board } = newBoard();
  add(board);
  add(board);
  add(board, { blockedBy: ['1', '2'] });
  expect(board.get('1').blocks).toEqual(['3']);
  expect(() => board.claim('3', A, null)).toThrow('Task #3 still waits for #1, #2.');
  board.complete('1', A);
  expect(board.get('3')).toMatchObject({ blockedBy: ['2'], dependsOn: ['1', '2'] });
  board.setBack('2', 'cancelled', undefined, A);
  expect(board.nextFor('b').id).toBe('3');
});

test('a cycle is refused with its chain, and changes nothing', () => {
  const { board } = newBoard();
  add(board);
  add(board, { blockedBy: ['1'] });
  const before = board.all();
  expect(() => add(board, { blockedBy: ['2'], blocks: ['1'] })).toThrow(
    '#3 waits for #2 waits for #1 waits for #3',
  );
  expect(() => board.edit('1', { subject: 'Other', blockedBy: ['1'] }, A)).toThrow('#1 waits for #1');
  expect(() => add(board, { blockedBy: ['9'] })).toThrow('There is no task #9');
  expect(board.all()).toEqual(before);
});

test('a task that is kept for a member comes first for it, and is closed to others', () => {
  const { board } = newBoard();
  add(board);
  add(board, { owner: 'b' });
  expect(board.nextFor('b').id).toBe('2');
  expect(() => board.claim('2', A, null)).toThrow('kept for b');
  expect(board.claim('2', B, null).status).toBe('in_progress');
});

const id = fc.integer({ min: 1, max: 7 }).map(String);
const ids = fc.array(id, { maxLength: 2 });
const move = fc.record({
  kind: fc.constantFrom(
    ...'add add link claim claim next next complete give cancel shutdown restart'.split(' '),
  ),
  member: fc.constantFrom(...MEMBERS),
  id,
  blockedBy: ids,
  blocks: ids,
});

function play({ board, log }, { kind, member, id: taskId, blockedBy, blocks }) {
  const held = board.heldBy(member.name)?.id ?? taskId;
  const known = (list) => list.filter((each) => Number(each) <= board.all().length);
  if (kind === 'add') add(board, { blockedBy: known(blockedBy), blocks: known(blocks).slice(1) });
  if (kind === 'link') board.edit(taskId, { blockedBy, blocks }, member);
  if (kind === 'claim') board.claim(taskId, member, 'branch');
  if (kind === 'next') board.claim(board.nextFor(member.name)?.id ?? taskId, member, 'branch');
  if (kind === 'complete') board.complete(held, member);
  if (kind === 'give') board.setBack(held, 'pending', member, member);
  if (kind === 'cancel') board.setBack(taskId, 'cancelled', undefined, member);
  if (kind === 'shutdown') log.appendAll(board.releaseOf(member));
}

/** Reads the log alone, with none of the board's code. Gives the number of claims of tasks that have dependencies. */
function audit(sessionId) {
  const tasks = new Map();
  const isOver = (each) => ['completed', 'cancelled'].includes(tasks.get(each).status);
  const depth = (each, left) =>
    left > 0 && (tasks.get(each)?.dependsOn ?? []).every((next) => depth(next, left - 1));
  let claims = 0;
  for (const { task } of eventsOfTypes(database, sessionId, ['task.changed'])) {
    const before = tasks.get(task.id);
    if (before)
      expect(isOver(task.id) && before.status !== task.status, 'a finished task came back').toBe(false);
    if (['in_progress', 'completed'].includes(task.status)) {
      if (before.status === 'in_progress') expect(task.owner, 'a double claim').toBe(before.owner);
      expect(
        task.dependsOn.filter((each) => !isOver(each)),
        'started while blocked',
      ).toEqual([]);
      claims += Number(task.dependsOn.length > 0);
    }
    tasks.set(task.id, task);
    const holders = [...tasks.values()]
      .filter(({ status }) => status === 'in_progress')
      .map(({ owner }) => owner);
    expect(holders, 'one member holds two').toEqual([...new Set(holders)]);
  }
  for (const each of tasks.keys()) expect(depth(each, tasks.size), 'a cycle').toBe(true);
  return claims;
}

test('no order of moves and restarts claims a task twice, starts a blocked one or makes a cycle', () => {
  let claims = 0;
  fc.assert(
    fc.property(fc.array(move, { minLength: 20, maxLength: 50 }), (moves) => {
      let session = newBoard();
      for (const each of moves) {
        if (each.kind === 'restart') session = session.boot();
        try {
          play(session, each);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
        }
      }
      claims += audit(session.id);
    }),
    { seed: 6, numRuns: 120 },
  );
  expect(claims).toBeGreaterThan(30);
});
