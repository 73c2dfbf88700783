import { expect, test } from 'vitest';
import { testSandboxes } from '@/e2e/support/sandboxes';
import { writeFile } from '@/lib/executor/files';
import { findImporters } from '@/lib/executor/diagnostics';

const OTHERS = {
  '.gitignore': 'dist\n',
  'tsconfig.json':
    '{ // ours\n"compilerOptions": {"paths": {"@/*": ["./lib/*"], "cost": ["./lib/price.ts"]},}}',
  'package.json': '{"imports": {"#lib/*": {"default": "./lib/*.ts"}}}',
  'lib/package.json': '{"name": "@shop/lib", "exports": {".": "./index.ts", "./cost": "./price.ts"}}',
  'broken/package.json': '{"name": [',
  'dist/built.js': "import '../lib/price';",
  'node_modules/a/index.js': "import '../../lib/price';",
  'other/namesake.ts': "import { price } from './price';",
  'far.ts': "import { total } from './relative';",
  'src/shop/far.py': 'from shop.relative import total',
  'other/namesake.py': 'import price\nfrom . import price',
};
const IMPORTERS = {
  typescript: {
    'relative.ts': "import {\n  price,\n} from './lib/price.js';",
    'alias.tsx': 'import type { Price } from "@/price"',
    'exact-alias.ts': "import 'cost';",
    'subpath.mts': "await import('#lib/price');",
    'lib/deep/required.cjs': "const { price } = require('../price');",
    'lib/index.ts': "export * from './price';",
    'through-index.ts': "import { price } from './lib';",
    'app/package.ts': "import { price } from '@shop/lib';",
    'app/export.ts': "import { price } from '@shop/lib/cost';",
    'wide.ts': Buffer.from("\ufeffimport './lib/price';\r\n", 'utf16le'),
    'latin.ts': Buffer.from("import './lib/price'; // é\n", 'latin1'),
  },
  python: {
    'src/shop/relative.py': 'from .price import price',
    'src/shop/deep/parent.py': 'from .. import (\n  other,  # first\n  price as cost,\n)',
    'src/shop/__init__.py': 'from .price import price',
    'tests/absolute.py': 'def test():\r\n    import os, shop.price as cost\r\n',
    'tests/through_package.py': 'import shop',
    'tests/continued.py': 'from shop import other, \\\n  price',
  },
};

test('importers are found however they name a file, also one that is gone, and namesakes are not', async ({
  onTestFinished,
}) => {
  const sandboxes = await testSandboxes('bubblewrap');
  onTestFinished(() => sandboxes.close());
  const sandbox = sandboxes.create();
  for (const [path, text] of Object.entries({ ...OTHERS, ...IMPORTERS.typescript, ...IMPORTERS.python }))
    await sandbox.call(writeFile, { path: `/workspace/${path}` }, { body: Buffer.from(text) });

  for (const [language, path] of Object.entries({
    typescript: 'lib/price.ts',
    python: 'src/shop/price.py',
  })) {
    const { paths } = await sandbox.call(findImporters, {
      root: '/workspace',
      language,
      paths: [`/workspace/${path}`],
    });
    expect(paths.map((found) => found.slice('/workspace/'.length)).sort()).toEqual(
      Object.keys(IMPORTERS[language]).sort(),
    );
  }
});
