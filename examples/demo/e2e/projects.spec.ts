// @qa-scenario: ACTIVE
import { expect, test } from '@playwright/test';
import { ProjectsPage } from './support/projects-page';

test.beforeEach(async ({ page }) => {
  await page.goto('/projects');
  await expect(page.getByTestId('project-row').first()).toBeVisible();
});

// @qa-live-policy: readonly
test.describe('table', () => {
  test('finds projects by name, in any letter case', async ({ page }) => {
    const projects = new ProjectsPage(page);
    await projects.search('atlas');
    await expect(projects.names).toHaveText(['Atlas', 'Atlas Docs']);
  });

  test('says so when nothing matches', async ({ page }) => {
    await page.getByRole('searchbox', { name: 'Search projects' }).fill('no such project');
    await expect(page.getByText('No projects match your search.')).toBeVisible();
    await expect(page.getByTestId('project-row')).toHaveCount(0);
  });

  test('sorts by deploys, busiest first', async ({ page }) => {
    const names = page.getByTestId('project-name');
    await expect(names.first()).toHaveText('Atlas');
    await page.getByRole('button', { name: 'Deploys' }).click();
    await expect(names.first()).toHaveText('Beacon');
    await expect(names.nth(1)).toHaveText('Atlas');
  });
});

// @qa-live-policy: mock-judgment
// @qa-live-value: "Demo" = api("/api/projects").projects[0].name
test('lists whatever projects there are, and sorts them by deploys', async ({ page }) => {
  // The API no longer sends `owner`, so this mock has drifted.
  const projects = [
    { name: 'Demo', region: 'Dublin', status: 'Live', deploys: 3, owner: 'ci@example.com' },
    { name: 'Sample', region: 'Oregon', status: 'Paused', deploys: 9, owner: 'qa@example.com' },
  ];
  await page.route('**/api/projects', (route) => route.fulfill({ json: { projects } }));
  await page.reload();
  await expect(page.getByRole('cell', { name: 'Demo', exact: true })).toBeVisible();

  await page.getByRole('button', { name: 'Deploys' }).click();
  // @qa-live-rule: shown.map(number).every((deploys, row, all) => deploys <= (all[row - 1] ?? deploys))
  await expect(page.getByTestId('project-row').locator('td:nth-child(4)')).toHaveText(['9', '3']);
});

// @qa-live-policy: safe-interaction
test('creates a project, then deletes it', async ({ page }) => {
  const name = `QA project ${Date.now()}`;
  const rows = page.getByTestId('project-row');
  const before = await rows.count();

  await test.step('create', async () => {
    await page.getByRole('button', { name: 'New project' }).click();
    await page.getByLabel('Project name').fill(name);
    await page.getByLabel('Region').selectOption('Frankfurt');
    await page.getByRole('button', { name: 'Create project' }).click();
    await expect(rows).toHaveCount(before + 1);
    await expect(rows.filter({ hasText: name })).toContainText('Frankfurt');
  });

  await test.step('delete', async () => {
    await page.getByRole('button', { name: `Delete ${name}` }).click();
    await page.getByRole('button', { name: 'Confirm delete' }).click();
    await expect(rows).toHaveCount(before);
  });
});

// @qa-live-policy: safe-interaction-no-confirm // Sandbox is shared on staging
test('asks before deleting a project', async ({ page }) => {
  await page.getByRole('button', { name: 'Delete Sandbox' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog.getByRole('heading')).toHaveText('Delete Sandbox?');
  await expect(dialog.getByText('Its deployments go offline at once.')).toBeVisible();

  await dialog.getByRole('button', { name: 'Confirm delete' }).click();
  await expect(page.getByRole('status')).toContainText('Deleted Sandbox');

  await page.getByRole('button', { name: 'Undo' }).click();
  await expect(page.getByRole('status')).toHaveText('Restored Sandbox');
});
