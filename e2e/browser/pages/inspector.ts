import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Locator, type Page } from '@playwright/test';

const PHONE = { width: 390, height: 800 };
const GRAVE = new Set(['serious', 'critical']);
/** A theme changes only colours, so the other rules are run in one theme. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];

/** Runs axe on what a page shows, in both themes. With `BERTH_SCREENSHOTS` it also saves pictures to look over. */
export class Inspector {
  constructor(private readonly page: Page) {}

  /** A violation fails the test at its end, so one run lists them all. */
  async inspect(name: string): Promise<void> {
    await expect(
      this.page.getByText(/^(Loading|Opening|Comparing|Redacting).*…$/).filter({ visible: true }),
    ).toHaveCount(0);
    for (const colorScheme of ['dark', 'light'] as const) {
      await this.page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
      await this.untilPainted();
      const rules = colorScheme === 'dark' ? COLOUR_RULES : undefined;
      expect.soft(await this.violations(rules), `${name}, ${colorScheme}`).toEqual([]);
      await this.photograph(`${name}, ${colorScheme}`);
    }
  }

  /** Narrows the window for each of these panes of a session, or once for any other page. */
  async inspectOnPhone(name: string, panes = ['']): Promise<void> {
    const wide = this.page.viewportSize() ?? PHONE;
    await this.page.setViewportSize(PHONE);
    for (const pane of panes) {
      if (pane) await this.page.getByRole('tab', { name: pane, exact: true }).click();
      await this.untilPainted();
      const label = `${name} ${pane}`.trim();
      const overflow = await this.page
        .locator('main')
        .evaluate((main) => main.scrollWidth - main.clientWidth);
      expect.soft(overflow, `pixels of ${label} beyond a phone's edge`).toBe(0);
      if (pane) expect.soft(await this.violations(), `${label}, phone`).toEqual([]);
      await this.photograph(`${label}, phone`);
    }
    await this.page.setViewportSize(wide);
  }

  async inspectPage(name: string): Promise<void> {
    await this.inspect(name);
    await this.inspectOnPhone(name);
  }

  /** With `BERTH_SCREENSHOTS`, also at a phone's width in both themes. */
  async inspectForm(name: string): Promise<void> {
    await this.inspect(name);
    if (!process.env.BERTH_SCREENSHOTS) return;
    const wide = this.page.viewportSize() ?? PHONE;
    await this.page.setViewportSize({ ...PHONE, height: 1100 });
    await this.inspect(`${name}, phone`);
    await this.page.setViewportSize(wide);
  }

  /** Opens a dialog or menu with this button, and closes it again. */
  async inspectOpened(name: string, button?: Locator): Promise<void> {
    await button?.click();
    const opened = this.page.getByRole('dialog').or(this.page.getByRole('menu'));
    await expect(opened).toBeVisible();
    await this.inspect(name);
    // A tooltip takes the first press.
    await expect(async () => {
      await this.page.keyboard.press('Escape');
      await expect(opened).toBeHidden({ timeout: 500 });
    }).toPass();
  }

  private async violations(runOnly?: string[]): Promise<string[]> {
    // axe is sent once to a page, and its legacy mode saves opening another. A frame holds a user's app, not Berth.
    const axeSource = (await this.page.evaluate(() => 'axe' in window)) ? 'undefined' : undefined;
    const axe = new AxeBuilder({ page: this.page, axeSource })
      .setLegacyMode()
      .options({ resultTypes: ['violations'], iframes: false, runOnly });
    const { violations } = await axe.analyze();
    return violations
      .filter(({ impact }) => GRAVE.has(impact ?? ''))
      .flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      );
  }

  private async untilPainted(): Promise<void> {
    await this.page.evaluate(
      () => new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted))),
    );
  }

  private async photograph(name: string): Promise<void> {
    const folder = process.env.BERTH_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${name.replaceAll(/\W+/g, '-')}.png`) });
  }
}
