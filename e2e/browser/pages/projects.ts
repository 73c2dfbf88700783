import type { Locator, Page } from '@playwright/test';

/** With neither `gitUrl` nor `folder`, an empty project. */
export interface ProjectSource {
  name?: string;
  gitUrl?: string;
  token?: string;
  folder?: string;
}

/** The home page and a project's page. */
export class ProjectPages {
  readonly dialog: Locator;

  constructor(private readonly page: Page) {
    this.dialog = page.getByRole('dialog');
  }

  /** On the home page. Leaves the answer to the caller. */
  async submitProject({ name, gitUrl, token, folder }: ProjectSource): Promise<void> {
    await this.page.getByRole('button', { name: 'New project' }).click();
    const source = gitUrl ? 'Git repository' : folder ? 'Server folder' : 'Empty';
    await this.dialog.getByRole('radio', { name: source }).click();
    if (token) await this.dialog.getByLabel('Authentication').selectOption('token');
    for (const [label, value] of Object.entries({
      'Git URL': gitUrl,
      Token: token,
      Folder: folder,
      Name: name,
    })) {
      if (value) await this.dialog.getByLabel(label, { exact: true }).fill(value);
    }
    await this.dialog.getByRole('button', { name: 'Create project' }).click();
  }

  /** Ends on the new project's page. */
  async addProject(source: ProjectSource): Promise<void> {
    await this.submitProject(source);
    await this.page.waitForURL('**/projects/*');
  }

  /** On a project's page. Ends in the session, and gives its id. */
  async startSession(branch?: string): Promise<string> {
    await this.page.getByRole('button', { name: 'New session' }).click();
    if (branch) await this.dialog.getByLabel('Start from').selectOption(branch);
    await this.dialog.getByRole('button', { name: 'Start session' }).click();
    await this.page.waitForURL('**/sessions/*');
    return new URL(this.page.url()).pathname.replace('/sessions/', '');
  }

  session(title: string): Locator {
    return this.page.getByRole('listitem').filter({ hasText: title });
  }
}
