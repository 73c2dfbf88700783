import { defineConfig } from '@playwright/test';
import { findLightestChromium } from './scripts/setup/system-packages.mjs';

const MAIN_JOB_ON_DOCKER = /main-job\.spec\.ts on docker/;

export default defineConfig({
  testDir: 'e2e/browser',
  testMatch: '**/*.spec.ts',
  projects: [
    { name: 'quick', grep: MAIN_JOB_ON_DOCKER },
    { name: 'slow', grepInvert: MAIN_JOB_ON_DOCKER },
  ],
  tsconfig: 'e2e/tsconfig.json',
  globalSetup: './e2e/support/build-web.ts',
  workers: 2,
  retries: 0,
  forbidOnly: Boolean(process.env.CI),
  timeout: 120_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    screenshot: 'only-on-failure',
    launchOptions: {
      executablePath: findLightestChromium(),
      // In any other locale, Chromium can neither read nor save a file whose name is not ASCII.
      env: { ...process.env, LC_ALL: 'C.UTF-8' },
      // Chromium otherwise calls its maker's servers at every start.
      args: [
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
        '--disable-quic',
        '--disable-gpu',
        '--no-first-run',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost',
      ],
    },
  },
});
