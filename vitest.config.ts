import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** Faults but for the random sequences, upgrades, packaging, and files whose name says so. The rest is in `npm test`. */
const SLOW = [
  'e2e/chaos/!(promise).test.ts',
  'e2e/upgrades/**/*.test.ts',
  'scripts/build/package.test.ts',
  '{server,e2e}/**/*.slow.test.ts',
];

export default defineConfig({
  resolve: { alias: { '@': fileURLToPath(new URL('.', import.meta.url)) } },
  test: {
    projects: [
      {
        extends: true,
        test: { name: 'quick', include: ['{lib,server,components,scripts,e2e}/**/*.test.ts'], exclude: SLOW },
      },
      { extends: true, test: { name: 'slow', include: SLOW } },
    ],
    // The default is one worker on two cores, yet tests mostly wait for other processes.
    maxWorkers: Math.min(availableParallelism() + 1, 4),
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
