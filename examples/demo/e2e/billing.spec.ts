// @qa-scenario: ACTIVE
import { expect, test } from '@playwright/test';

const PLAN = 'Growth';

// @qa-live-policy: readonly
test('shows the plan and when it renews', async ({ page }) => {
  await page.goto('/billing');
  await expect(page.getByTestId('plan-name')).toHaveText(PLAN);
  await expect(page.getByText('Renews monthly')).toBeVisible();
});

// @qa-live-policy: readonly
test('totals the next invoice', async ({ page }) => {
  await page.goto('/billing');
  await expect(page.getByTestId('invoice-line')).toContainText(['$96.00', '$20.00', '$29.00']);
  await expect(page.getByTestId('total-due')).toHaveText('$145.00');
});

// @qa-live-policy: mock-judgment
test('lists invoices newest first, and totals only the paid ones', async ({ page }) => {
  const invoices = [
    { number: 'T-3', date: '2024-03-01', status: 'paid', amount: 3000 },
    { number: 'T-2', date: '2024-02-01', status: 'refunded', amount: 500 },
    { number: 'T-1', date: '2024-01-01', status: 'paid', amount: 1000 },
  ];
  await page.route('**/api/invoices', (route) => route.fulfill({ json: { invoices, paid: 4000 } }));
  await page.goto('/billing');
  await expect(page.getByTestId('invoice-row')).toContainText(['Mar 1, 2024', 'Feb 1, 2024', 'Jan 1, 2024']);
  await expect(page.getByTestId('total-paid')).toHaveText('$40.00');
});

// @qa-live-policy: safe-interaction-no-confirm
test('asks before cancelling the plan', async ({ page }) => {
  await page.goto('/billing');
  await page.getByRole('button', { name: 'Cancel plan' }).click();
  const dialog = page.getByRole('dialog', { name: 'Cancel your plan?' });
  await expect(dialog).toContainText('Your projects stay online until the end of the billing period.');

  await dialog.getByRole('button', { name: 'Confirm cancellation' }).click();
  await expect(page.getByTestId('renewal')).toHaveText('Ends with this billing period');

  await page.getByRole('button', { name: 'Resume plan' }).click();
  await expect(page.getByTestId('renewal')).toHaveText('Renews monthly');
});

// @qa-live-policy: subscription-mutation // charges the card on file
test('switches to yearly billing and back', async ({ page }) => {
  await page.goto('/billing');
  await page.getByRole('button', { name: 'Switch to yearly' }).click();
  await expect(page.getByTestId('renewal')).toHaveText('Renews yearly');
  await page.getByRole('button', { name: 'Switch to monthly' }).click();
  await expect(page.getByTestId('renewal')).toHaveText('Renews monthly');
});
