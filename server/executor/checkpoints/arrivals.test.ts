import { expect, test } from 'vitest';
import { arrivalsIn } from './arrivals';

/** Each commit is its id and then its parents. One with a prime is a rebased copy. */
function stepsOf(graph, { before = ['base'], after, ownTips = [], otherTips = [], forked, pushes = [] }) {
  const commits = graph.map((line) => {
    const [id, ...parents] = line.split(' ');
    return { id, parents, mark: id.replace("'", '') };
  });
  const { steps } = arrivalsIn({ commits, before, after, ownTips, otherTips, forked, pushes });
  return steps.map(({ from, to }) => `${from}..${to}`);
}

test("the session's own commits are no arrival, pushed or not", () => {
  const pushes = [{ commit: 'own1' }];
  expect(stepsOf(['own1 base', 'own2 own1'], { after: ['own2'], ownTips: ['own1'], pushes })).toEqual([]);
});

test("colleagues' commits on the branch arrive run by run, also after a fast-forward and a later push", () => {
  const graph = [
    'own1 base',
    'ann1 own1',
    'ann2 ann1',
    'own2 ann2',
    'bob own2',
    'own3 own2',
    'merge own3 bob',
  ];
  const history = {
    after: ['merge'],
    ownTips: ['bob'],
    pushes: [{ commit: 'own1' }, { commit: 'own2', before: 'ann2' }],
  };
  expect(stepsOf(graph, history)).toEqual(['own1..ann2', 'own2..bob']);
  expect(stepsOf(graph, { ...history, before: ['own2'] })).toEqual(['own2..bob']);
});

test("a colleague's merge of the base or of the session's later push brings none of the session's work", () => {
  const graph = ['own1 base', 'ann own1', 'own2 own1', 'pull ann own2', 'main base', 'update pull main'];
  const pushes = [{ commit: 'own1' }, { commit: 'own2', before: 'own1' }];
  expect(stepsOf(graph, { after: ['update'], ownTips: ['update'], pushes })).toEqual(['own2..update']);
});

test("a rebased copy of a colleague's commit is still theirs, and arrives once", () => {
  const graph = ['own base', 'ann own', "own' newer", "ann' own'"];
  const pushes = [{ commit: 'own' }, { commit: "ann'", before: 'ann' }];
  const history = { after: ["ann'"], ownTips: ["ann'"], pushes };
  expect(stepsOf(graph, { ...history, before: ['own'] })).toEqual(["own'..ann'"]);
  expect(stepsOf(graph, { ...history, before: ['ann'] })).toEqual([]);
});

test("another of the remote's branches is other people's, also once the session has pushed it", () => {
  const history = {
    after: ['merge'],
    ownTips: ['merge'],
    otherTips: ['release'],
    pushes: [{ commit: 'merge' }],
  };
  expect(stepsOf(['own base', 'release base', 'merge own release'], history)).toEqual(['base..release']);
});

test('what a fork took over from colleagues is still theirs once the fork has pushed it', () => {
  const pushes = [{ commit: 'source' }, { commit: 'own' }];
  const history = { after: ['own'], ownTips: ['ann', 'own'], forked: 'ann', pushes };
  expect(stepsOf(['source base', 'ann source', 'own ann'], history)).toEqual(['source..ann']);
});
