// @qa-scenario: PUBLIC
// @qa-always-run: true
import { expect, test } from '@playwright/test';

test.use({ storageState: { cookies: [], origins: [] } });

// @qa-live-policy: readonly
test('shows the sign-in form', async ({ page }) => {
  await page.goto('/login');
  await expect(page).toHaveTitle('Sign in · Fernway');
  await expect(page.getByLabel('Email')).toBeEditable();
  await expect(page.getByLabel('Password')).toHaveAttribute('type', 'password');
  await expect(page.getByRole('button', { name: 'Sign in' })).toBeEnabled();
});

// @qa-live-policy: readonly
test('sends a signed-out visitor to sign in', async ({ page }) => {
  await page.goto('/billing');
  await expect(page).toHaveURL(/\/login\?next=\/billing$/);
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
});

// @qa-live-policy: safe-interaction // no such account, so nothing gets locked
test('rejects unknown credentials', async ({ page }) => {
  await page.goto('/login');
  await page.getByLabel('Email').fill('nobody@example.com');
  await page.getByLabel('Password').fill('not-the-right-one');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page.getByRole('alert')).toHaveText('Wrong email or password.');
});

// @qa-live-policy: auth-mock
test('explains that an account is locked', async ({ page }) => {
  await page.route('**/api/session', (route) => route.fulfill({ status: 423, json: { error: 'Account locked.' } }));
  await page.goto('/login');
  await page.getByLabel('Email').fill('locked@example.com');
  await page.getByLabel('Password').fill('any-at-all');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page.getByRole('alert')).toHaveText('Account locked.');
});
