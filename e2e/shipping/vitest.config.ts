import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@': fileURLToPath(new URL('../..', import.meta.url)) } },
  test: { include: ['e2e/shipping/*.shipping.ts'], testTimeout: 180_000, hookTimeout: 180_000 },
});
