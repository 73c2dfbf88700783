import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Frontmatter } from '@/server/session/agent-files/frontmatter';
import { judge } from '@/server/permissions/judge';
import { compileRules } from '@/server/permissions/rules/compile';
import { RuleSyntaxError } from '@/server/permissions/rules/rule';
import { readSettingsFile } from '@/server/permissions/settings-file';
import { exceededLimit } from '@/server/platform/json-shape';
import { cases } from './plan';

/** Random text never gets past a parser's first check, so this is made of the parser's own words. */
const textOf = (words) =>
  fc
    .array(
      fc.oneof(
        { arbitrary: fc.constantFrom(...words), weight: 9 },
        fc.string({ unit: 'binary', maxLength: 2 }),
      ),
      { maxLength: 25, size: 'max' },
    )
    .map((pieces) => pieces.join(''));

const specifier = textOf([
  ...'* ** :* / // ./ ../ ~/ ( ) [ ] { } , ! ? \\ " $ | + . - a b.txt git domain: timeout:'.split(' '),
  ' ',
  '\n',
]);
const tool = fc.constantFrom('Bash', 'Read', 'Edit', 'Write', 'WebFetch', 'Task', 'mcp__a', 'mcp__a__*', '*');
const rule = fc.oneof(specifier, tool, {
  arbitrary: fc.tuple(tool, specifier).map(([name, text]) => `${name}(${text})`),
  weight: 6,
});
const toolCall = specifier.chain((text) =>
  fc.constantFrom(
    { tool: 'Bash', input: { command: text } },
    { tool: 'Read', input: { file_path: text } },
    { tool: 'Write', input: { file_path: text } },
    { tool: 'WebFetch', input: { url: `https://${text}` } },
  ),
);

test('a rule is refused by name or judges any call, and what it allows it also denies', () => {
  const property = fc.property(rule, toolCall, (text, call) => {
    const decide = (lists) =>
      judge(
        { ...call, cwd: '/workspace' },
        compileRules({ project: { allow: [], ask: [], deny: [], ...lists } }),
      ).decision;
    try {
      expect(['allow', 'none']).toContain(decide({ allow: [text] }));
      expect(decide({ allow: [text], deny: [text] })).not.toBe('allow');
    } catch (error) {
      if (!(error instanceof RuleSyntaxError)) throw error;
    }
  });
  fc.assert(property, cases(1000));
});

test('a settings file that is cut or garbled gives only rules that compile, and if damaged grants nothing', () => {
  const lists = fc.record({
    allow: fc.array(rule),
    ask: fc.array(rule),
    deny: fc.oneof(fc.array(rule), fc.jsonValue()),
  });
  const property = fc.property(
    lists,
    fc.nat(),
    fc.nat(40),
    fc.uint8Array({ maxLength: 3 }),
    (permissions, at, cut, put) => {
      const whole = Buffer.from(JSON.stringify({ permissions }));
      const start = at % whole.length;
      const { rules, damaged, warnings } = readSettingsFile(
        Buffer.concat([whole.subarray(0, start), put, whole.subarray(start + cut)]),
        ['Bash', 'Read', 'Edit', 'WebFetch'],
      );
      compileRules({ repository: rules });
      if (damaged) expect([rules.allow, warnings[0]]).toEqual([[], expect.stringContaining('damaged')]);
    },
  );
  fc.assert(property, cases(300));
});

test('any frontmatter can be read, and its body survives', () => {
  const block = textOf([
    ...'name tools toString __proto__ : : - [ ] { } ( ) " \' | > &a *a !! # , ? << null'.split(' '),
    ' ',
    '  ',
    '\t',
    '\n',
    '\n',
    'name: ',
    'tools: ',
    '\ntools:\n  - ',
  ]);
  const property = fc.property(block, (fields) => {
    fc.pre(!/^(---|\.\.\.)/m.test(fields));
    const read = new Frontmatter(`---\n${fields}\n---\nBody`);
    expect(read.body).toBe('Body');
    for (const key of ['name', 'tools', 'toString']) {
      expect(['string', 'undefined']).toContain(typeof read.text(key));
      expect(['boolean', 'undefined']).toContain(typeof read.flag(key));
      for (const item of read.list(key) ?? []) expect(item).toBeTypeOf('string');
    }
  });
  fc.assert(property, cases(1000));
});

test('frontmatter that is YAML gives its text back', () => {
  const property = fc.property(textOf(['word', ': ', '#', '"', "'", '- ', ' ', '\n', 'name: x']), (text) => {
    const read = new Frontmatter(`---\n${stringify({ description: text, name: 'mine' })}---\nBody`);
    expect([read.text('description'), read.text('name')]).toEqual([text.trim() || undefined, 'mine']);
  });
  fc.assert(property, cases(300));
});

test("JSON's depth is told from its text exactly", () => {
  const depthOf = (value) =>
    value && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const property = fc.property(fc.jsonValue(), fc.nat(3), (value, depth) => {
    const limit = exceededLimit(JSON.stringify(value), { depth, values: Infinity });
    expect(limit).toBe(depthOf(value) > depth ? 'depth' : undefined);
  });
  fc.assert(property, cases(300));
});
