import type { Locator, Page } from '@playwright/test';

export class ProjectsPage {
  readonly page: Page;
  readonly rows: Locator;
  readonly names: Locator;

  constructor(page: Page) {
    this.page = page;
    this.rows = page.getByTestId('project-row');
    this.names = page.getByTestId('project-name');
  }

  async search(text: string) {
    await this.page.getByRole('searchbox', { name: 'Search projects' }).fill(text);
  }
}
