import { expect, type Page } from '@playwright/test';

interface Account {
  email: string;
  password: string;
}

export class AccountPages {
  constructor(private readonly page: Page) {}

  /** Ends on the home page, signed in. */
  async createAdmin(setupLink: string, admin: Account & { name: string }): Promise<void> {
    await this.page.goto(setupLink);
    await this.page.getByLabel('Name').fill(admin.name);
    await this.submit(admin, 'Create account');
    await expect(this.page.getByRole('region', { name: 'Projects' })).toBeVisible();
  }

  /** On the sign-in page. */
  signIn(account: Account): Promise<void> {
    return this.submit(account, 'Sign in');
  }

  async signOut(): Promise<void> {
    await this.page.getByRole('button', { name: 'Account', exact: true }).click();
    await this.page.getByRole('menuitem', { name: 'Sign out' }).click();
    await this.page.waitForURL('**/sign-in');
  }

  private async submit({ email, password }: Account, button: string): Promise<void> {
    await this.page.getByLabel('Email').fill(email);
    await this.page.getByLabel('Password').fill(password);
    await this.page.getByRole('button', { name: button }).click();
  }
}
