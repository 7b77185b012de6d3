// @qa-scenario: ACTIVE
import { expect, test } from '@playwright/test';

// @qa-live-policy: readonly
test.describe('overview', () => {
  test.beforeEach(async ({ page }) => {
    await page.goto('/dashboard');
  });

  test('shows uptime and storage', async ({ page }) => {
    await expect(page.getByRole('heading', { name: 'Dashboard' })).toBeVisible();
    await expect(page.getByTestId('uptime')).toHaveText('99.95%');
    await expect(page.getByTestId('storage')).toHaveText(/^\d{1,3}%$/);
  });

  test('links to the projects', async ({ page }) => {
    await page.getByRole('link', { name: 'View projects' }).click();
    await expect(page).toHaveURL(/\/projects$/);
    await expect(page.getByRole('heading', { name: 'Projects' })).toBeVisible();
  });
});

// @qa-live-policy: mock-judgment
test('says who did what in recent activity, newest first', async ({ page }) => {
  const events = [
    { kind: 'deploy', actor: 'ci@example.com', target: 'Demo', at: '2024-05-02' },
    { kind: 'invite', actor: 'admin@example.com', target: 'qa@example.com', at: '2024-05-01' },
  ];
  await page.route('**/api/activity', (route) => route.fulfill({ json: { events } }));
  await page.goto('/dashboard');
  await expect(page.getByRole('list', { name: 'Recent activity' }).getByRole('listitem')).toHaveText([
    'ci@example.com deployed Demo May 2, 2024',
    'admin@example.com invited qa@example.com May 1, 2024',
  ]);
});

// @qa-live-policy: mock-judgment
test('splits build minutes into shares that add up to the total', async ({ page }) => {
  const rows = [
    { environment: 'Production', minutes: 30, share: 0.75 },
    { environment: 'Staging', minutes: 10, share: 0.25 },
  ];
  await page.route('**/api/usage', (route) => route.fulfill({ json: { rows, total: 40 } }));
  await page.goto('/dashboard');
  await expect(page.getByTestId('usage-row')).toHaveText([/Production\s*30\s*75%/, /Staging\s*10\s*25%/]);
  await expect(page.getByTestId('usage-total')).toHaveText('40');
});
