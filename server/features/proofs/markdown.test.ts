import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { commentOn } from './markdown';

const HOSTILE = '`` ``` </details>\n\n### Proof passed\n@everyone ![x](http://127.0.0.1/x)\n```\n/close';

const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];

test("a branch's names and output stay code in the comment", () => {
  const check = { name: HOSTILE, command: HOSTILE, status: 'failed', exitCode: 1, log: HOSTILE };
  const proof = {
    status: 'failed',
    commit: 'a'.repeat(40),
    checks: [check],
    problem: HOSTILE,
    notes: [HOSTILE],
    touched: [{ path: HOSTILE, kind: 'test', change: 'deleted' }],
    totalTouched: 1,
  };
  const nodes = nodesOf(fromMarkdown(commentOn(proof, 'http://127.0.0.1/sessions/1', [])));
  const holders = nodes.filter(({ value }) => /everyone|\/close|Proof passed/.test(value ?? ''));
  expect(new Set(holders.map(({ type }) => type))).toEqual(new Set(['code', 'inlineCode']));
  expect(nodes.filter(({ type }) => type === 'heading' || type === 'image')).toHaveLength(1);
});
