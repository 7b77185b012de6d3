import { api } from './api.js';
import { byId, toast } from './ui.js';

addEventListener('unhandledrejection', (event) => toast(event.reason.message));

for (const button of document.querySelectorAll('[data-close]')) {
  button.addEventListener('click', () => button.closest('dialog').close());
}

byId('sign-out').addEventListener('click', async () => {
  await api('DELETE', 'session');
  location.assign('/login');
});
