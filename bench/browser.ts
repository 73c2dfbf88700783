import { chromium, type Page } from '@playwright/test';
import type { Berth } from '@/e2e/support/berth';
import { addPerson, signInAs } from '@/e2e/support/people';
import playwright from '@/playwright.config';
import { findChromium } from '@/scripts/setup/system-packages.mjs';

/** A blank page in Chromium that takes paths, signed in as an admin. */
export async function withPage<Result>(berth: Berth, work: (page: Page) => Promise<Result>): Promise<Result> {
  // The whole browser, as people have it, where the tests make do with its headless shell.
  const browser = await chromium.launch({ ...playwright.use?.launchOptions, executablePath: findChromium() });
  try {
    const page = await browser.newPage({ baseURL: berth.url, viewport: playwright.use?.viewport });
    const { cookie } = await signInAs(berth.api, await addPerson(berth.api, { installationRole: 'admin' }));
    const [name = '', value = ''] = cookie.split('=');
    await page.context().addCookies([{ name, value, url: berth.url }]);
    return await work(page);
  } finally {
    await browser.close();
  }
}
