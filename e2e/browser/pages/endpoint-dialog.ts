import { expect, type Locator, type Page } from '@playwright/test';
import { type EndpointChanges, endpointChanges, endpointTrial } from '@/lib/protocol/models';

export class EndpointDialog {
  readonly root: Locator;
  readonly provider: Locator;
  readonly baseUrl: Locator;
  readonly key: Locator;
  readonly mainModel: Locator;
  /** Of the list of models that is open. */
  readonly options: Locator;
  /** The base URLs whose models the page has asked for since `add`. */
  readonly listed: (string | undefined)[] = [];

  constructor(private readonly page: Page) {
    this.root = page.getByRole('dialog');
    this.provider = this.root.getByLabel('Provider');
    this.baseUrl = this.root.getByLabel('Base URL');
    this.key = this.root.getByLabel('API key');
    this.mainModel = this.root.getByLabel('Main model');
    this.options = this.root.getByRole('listbox').getByRole('option');
  }

  /** From then on a preset's own address is never asked for its models, whatever the page does. */
  async add(provider: string, baseUrl: string): Promise<void> {
    await this.page.route('**/model-endpoints/models', (route) => {
      const asked = endpointTrial.parse(route.request().postDataJSON()).baseUrl;
      this.listed.push(asked);
      return !asked || new URL(asked).host === new URL(baseUrl).host ? route.continue() : route.abort();
    });
    await this.page.goto('/admin/models');
    await this.page.getByRole('button', { name: 'Add endpoint' }).click();
    await expect(this.provider).toBeFocused();
    await this.provider.selectOption({ label: provider });
    await this.baseUrl.fill(baseUrl);
  }

  press(name: string): Promise<void> {
    return this.root.getByRole('button', { name, exact: true }).click();
  }

  findings(model: string): Locator {
    return this.root.getByRole('status', { name: `Test of ${model}` });
  }

  /** Gives what was sent. */
  async save(): Promise<EndpointChanges> {
    const sent = this.page.waitForRequest(
      (request) =>
        request.method() === 'PATCH' ||
        (request.method() === 'POST' && request.url().endsWith('/model-endpoints')),
    );
    await this.press('Save');
    await expect(this.root).toBeHidden();
    return endpointChanges.parse((await sent).postDataJSON());
  }
}
