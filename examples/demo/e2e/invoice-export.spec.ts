// Invoices must not be downloaded from a shared environment.
// @qa-scenario: ACTIVE
// @qa-page: billing
// @qa-live-skip: true
import { expect, test } from '@playwright/test';

// @qa-live-policy: readonly
test('exports the invoices as CSV', async ({ page }) => {
  await page.goto('/billing');
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export CSV' }).click();
  expect((await download).suggestedFilename()).toBe('invoices.csv');
});
