import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'e2e',
  expect: { timeout: 2000 },
  use: {
    baseURL: process.env.BASE_URL ?? 'http://localhost:4173',
    storageState: '.auth/user.json',
    actionTimeout: 2000,
    launchOptions: { executablePath: process.env.SPECJUDGE_BROWSER },
  },
});
