// @qa-scenario: ACTIVE
import { test, expect } from '@playwright/test';

// @qa-live-policy: readonly
test("greets", async ({ page, request }) => {
  await page.goto('/');
  await expect(page.locator('h1')).toHaveText('Notes');
});
