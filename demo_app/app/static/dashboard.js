import { api } from './api.js';
import { count, day, percent } from './format.js';
import { byId, cell, element, numberCell, row } from './ui.js';

const VERBS = { deploy: 'deployed', invite: 'invited', rollback: 'rolled back' };

function showSummary({ uptime, storage, deploys }) {
  byId('uptime').textContent = percent(uptime, 2);
  byId('storage').textContent = percent(storage.used / storage.limit);
  byId('deploys').textContent = count(deploys);
}

function activityItem(event) {
  const description = element('span', {}, `${event.actor} ${VERBS[event.kind]} ${event.target}`);
  return element('li', {}, description, ' ', element('time', { class: 'muted' }, day(event.at)));
}

function usageRow({ environment, minutes, share }) {
  return row('usage-row', cell(environment), numberCell(count(minutes)), numberCell(percent(share)));
}

function showUsage({ rows, total }) {
  byId('usage').replaceChildren(...rows.map(usageRow));
  byId('usage-total').textContent = count(total);
}

api('GET', 'summary').then(showSummary);
api('GET', 'activity').then(({ events }) => byId('activity').replaceChildren(...events.map(activityItem)));
api('GET', 'usage').then(showUsage);
