import { expect, test } from 'vitest';
import { classifierFor } from './touched-files';

const kindOf = classifierFor(['./scripts/verify.sh --all && python3 /workspace/tools/lint.py']);

test.each([
  ['test', ['test/a.js', 'pkg/Tests/deep/x.cs', 'src/a.test.ts', 'a_test.go', 'test_a.py', 'conftest.py']],
  ['test', ['src/__snapshots__/a.snap', 'spec/a_spec.rb', 'src/FooTest.java', 'test.sh', 'te\nst/a.test.js']],
  ['configuration', ['package.json', 'web/vitest.config.mts', '.eslintrc.json', '.github/workflows/ci.yml']],
  [
    'configuration',
    ['pytest.ini', 'Makefile', '.gitattributes', 'node_modules/.bin/jest', 'tsconfig.app.json'],
  ],
  ['configuration', ['scripts/verify.sh', 'tools/lint.py']],
  [undefined, ['src/latest.java', 'src/contest.ts', 'README.md', 'src/checkout.ts', 'scripts/other.sh']],
])('%s: %j', (kind, paths) => {
  expect(paths.filter((path) => kindOf(path) !== kind)).toEqual([]);
});
