import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config';

export default defineConfig({
  ...usual,
  test: { include: ['e2e/shipping/*.shipping.ts'], testTimeout: 180_000, hookTimeout: 180_000 },
});
