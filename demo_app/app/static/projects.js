import { api } from './api.js';
import { count } from './format.js';
import { badge, byId, cell, element, linkButton, numberCell, onSubmit, row, toast } from './ui.js';

const ORDERS = {
  name: { direction: 'ascending', compare: (a, b) => a.name.localeCompare(b.name) },
  deploys: { direction: 'descending', compare: (a, b) => b.deploys - a.deploys },
};

let projects = null;
let order = ORDERS.name;
let nameToDelete = null;

function show(response) {
  projects = response.projects;
  render();
}

function render() {
  if (projects === null) return;
  const query = byId('search').value.trim().toLowerCase();
  const matches = projects.filter((project) => project.name.toLowerCase().includes(query));
  byId('projects').replaceChildren(...matches.sort(order.compare).map(projectRow));
  byId('empty').hidden = matches.length > 0;
}

function projectRow({ name, region, status, deploys }) {
  return row(
    'project-row',
    cell(element('strong', { 'data-testid': 'project-name' }, name)),
    cell(region),
    cell(badge(status)),
    numberCell(count(deploys)),
    numberCell(linkButton('Delete', `Delete ${name}`, () => askToDelete(name))),
  );
}

function askToDelete(name) {
  nameToDelete = name;
  byId('delete-title').textContent = `Delete ${name}?`;
  byId('delete-dialog').showModal();
}

async function restore(name) {
  show(await api('POST', 'projects/restore', { name }));
  toast(`Restored ${name}`);
}

byId('search').addEventListener('input', render);

for (const button of document.querySelectorAll('[data-sort]')) {
  button.addEventListener('click', () => {
    order = ORDERS[button.dataset.sort];
    document.querySelector('[aria-sort]').removeAttribute('aria-sort');
    button.parentElement.setAttribute('aria-sort', order.direction);
    render();
  });
}

byId('new-project').addEventListener('click', () => byId('create-dialog').showModal());

onSubmit(byId('create-form'), async (project) => {
  byId('create-dialog').close();
  show(await api('POST', 'projects', project));
  byId('create-form').reset();
  toast(`Created ${project.name}`);
});

byId('confirm-delete').addEventListener('click', async () => {
  const name = nameToDelete;
  byId('delete-dialog').close();
  show(await api('DELETE', `projects?${new URLSearchParams({ name })}`));
  toast(`Deleted ${name} `, linkButton('Undo', 'Undo', () => restore(name)));
});

api('GET', 'projects').then(show);
