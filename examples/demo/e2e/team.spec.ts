// @qa-scenario: ACTIVE
import { expect, test } from '@playwright/test';

// @qa-live-policy: readonly
test('filters members by role', async ({ page }) => {
  await page.goto('/team');
  await page.getByLabel('Filter by role').selectOption('Admin');
  await expect(page.getByTestId('member-row')).toHaveText([/^ops@example\.com/, /^security@example\.com/]);
});

// @qa-live-policy: safe-interaction
test('invites someone, then revokes the invitation', async ({ page }) => {
  const email = `qa-${Date.now()}@example.com`;
  const invitations = page.getByRole('list', { name: 'Pending invitations' });
  await page.goto('/team');

  await page.getByLabel('Email to invite').fill(email);
  await page.getByRole('button', { name: 'Send invitation' }).click();
  await expect(invitations).toContainText(email);

  await page.getByRole('button', { name: `Revoke ${email}` }).click();
  await expect(page.getByRole('status')).toHaveText('Invitation revoked');
  await expect(invitations).not.toContainText(email);
});

// @qa-live-policy: mock-judgment
test('counts one seat for each member, and says when each was last active', async ({ page }) => {
  const members = [
    { email: 'admin@example.com', role: 'Owner', last_active: '2024-05-02' },
    { email: 'qa@example.com', role: 'Viewer', last_active: '2024-04-20' },
  ];
  await page.route('**/api/members', (route) => route.fulfill({ json: { members, seats_used: 2, seats: 3 } }));
  await page.goto('/team');
  await expect(page.getByTestId('seats')).toHaveText('2 of 3 seats used');
  await expect(page.getByTestId('member-row')).toContainText(['May 2, 2024', 'Apr 20, 2024']);
});
