import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@': fileURLToPath(new URL('../..', import.meta.url)) } },
  test: {
    include: [
      'server/sandbox/*contract*.test.ts',
      'e2e/api/backup.slow.test.ts',
      'e2e/kubernetes/*.cluster.ts',
    ],
    // They share a namespace, and some change its policies.
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});
