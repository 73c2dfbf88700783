import { defineConfig } from '@playwright/test';
import base from '../../playwright.config';

export default defineConfig({
  ...base,
  projects: undefined,
  testDir: '.',
  testMatch: '*.live.ts',
  tsconfig: '../tsconfig.json',
  outputDir: '../../.cache/live',
  globalSetup: undefined,
  workers: 1,
  // The test has limits of its own for each turn.
  timeout: 0,
});
