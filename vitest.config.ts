import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** Faults, upgrades, packaging, and files whose name says so. Every other test is in `npm test`. */
const SLOW = [
  'e2e/{chaos,upgrades}/**/*.test.ts',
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
    maxWorkers: Math.min(Math.max(availableParallelism(), 2), 4),
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
