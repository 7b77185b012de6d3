// @qa-scenario: ACTIVE
import { test, expect } from '@playwright/test';
import { openHelp } from 'kit';
// @qa-live-policy: readonly
test("counts the notes", async ({ page, request }) => {
  await page.goto('/');
  const before = await page.locator('p').count();
  await page.getByRole('heading').click();
  await expect(page.locator('p')).toHaveCount(before + 1);
});

// @qa-live-policy: readonly
test("shows help", async ({ page, request }) => {
  await page.goto('/');
  await openHelp(page);
  await expect(page.locator('#tip')).toHaveText(/Enter/);
});

// @qa-live-policy: skip
test("pays", async ({ page, request }) => {
  await page.goto('/');
});
