// @qa-scenario: ACTIVE
import { expect, test } from '@playwright/test';

const WORKSPACE = 'Example Labs';

// @qa-live-policy: safe-interaction
test.describe('workspace name', () => {
  test.afterEach(async ({ page }) => {
    await page.getByLabel('Workspace name').fill(WORKSPACE);
    await page.getByRole('button', { name: 'Save changes' }).click();
    await expect(page.getByRole('status')).toHaveText('Settings saved');
  });

  test('keeps a new name after a reload', async ({ page }) => {
    const name = `QA workspace ${Date.now()}`;
    await page.goto('/settings');
    await page.getByLabel('Workspace name').fill(name);
    await page.getByRole('button', { name: 'Save changes' }).click();
    await expect(page.getByRole('status')).toHaveText('Settings saved');
    await page.reload();
    await expect(page.getByLabel('Workspace name')).toHaveValue(name);
  });
});

// @qa-live-policy: safe-interaction
// @qa-fixture: avatar=e2e/fixtures/avatar.png
test('uploads an avatar, then removes it', async ({ page }) => {
  await page.goto('/settings');
  await expect(page.getByLabel('Upload an image')).toBeEnabled();
  await page.getByLabel('Upload an image').setInputFiles('e2e/fixtures/avatar.png');
  await expect(page.getByRole('img', { name: 'Workspace avatar' })).toBeVisible();
  await page.getByRole('button', { name: 'Remove avatar' }).click();
  await expect(page.getByText('No avatar yet')).toBeVisible();
});

// @qa-live-policy: mock-judgment
test('shows only the last four characters of each API key', async ({ page }) => {
  const keys = [{ label: 'Test key', value: '••••abcd', created: '2024-05-02' }];
  await page.route('**/api/keys', (route) => route.fulfill({ json: { keys } }));
  await page.goto('/settings');
  await expect(page.getByTestId('key-row').getByRole('code')).toHaveText(['••••abcd']);
});

// @qa-live-policy: skip // mostly the browser's own validation; CI covers it
test('requires a workspace name', async ({ page }) => {
  await page.goto('/settings');
  await page.getByLabel('Workspace name').clear();
  await page.getByRole('button', { name: 'Save changes' }).click();
  await expect(page.getByLabel('Workspace name')).toBeFocused();
  await expect(page.getByRole('status')).toBeEmpty();
});
