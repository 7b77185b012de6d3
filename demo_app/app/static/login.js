import { api } from './api.js';
import { byId, onSubmit } from './ui.js';

function destination() {
  const next = new URLSearchParams(location.search).get('next') ?? '';
  return /^\/\w+$/.test(next) ? next : '/dashboard';
}

onSubmit(byId('sign-in'), async (credentials) => {
  try {
    await api('POST', 'session', credentials);
    location.assign(destination());
  } catch (error) {
    byId('problem').textContent = error.message;
    byId('problem').hidden = false;
  }
});
