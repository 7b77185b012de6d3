import { api } from './api.js';
import { day } from './format.js';
import { byId, cell, element, onSubmit, row, toast } from './ui.js';

function showAvatar({ avatar }) {
  if (avatar) byId('avatar').src = avatar;
  byId('avatar').hidden = !avatar;
  byId('remove-avatar').hidden = !avatar;
  byId('no-avatar').hidden = Boolean(avatar);
}

function showSettings(settings) {
  byId('name').value = settings.name;
  showAvatar(settings);
  byId('editable').disabled = false;
}

function keyRow({ label, value, created }) {
  return row('key-row', cell(label), cell(element('code', {}, value)), cell(day(created)));
}

onSubmit(byId('general'), async (fields) => {
  await api('PUT', 'settings', fields);
  toast('Settings saved');
});

byId('avatar-file').addEventListener('change', async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  showAvatar(await api('PUT', 'avatar', file));
  target.value = '';
  toast('Avatar updated');
});

byId('remove-avatar').addEventListener('click', async () => {
  showAvatar(await api('DELETE', 'avatar'));
  toast('Avatar removed');
});

api('GET', 'settings').then(showSettings);
api('GET', 'keys').then(({ keys }) => byId('keys').replaceChildren(...keys.map(keyRow)));
