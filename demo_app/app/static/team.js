import { api } from './api.js';
import { day } from './format.js';
import { badge, byId, cell, element, linkButton, onSubmit, row, toast } from './ui.js';

let members = [];

function memberRow(member) {
  const lastActive = member.last_active ? day(member.last_active) : 'Never';
  return row('member-row', cell(member.email), cell(badge(member.role)), cell(lastActive));
}

function renderMembers() {
  const role = byId('role').value;
  const shown = members.filter((member) => !role || member.role === role);
  byId('members').replaceChildren(...shown.map(memberRow));
}

function showMembers(team) {
  members = team.members;
  byId('seats').textContent = `${team.seats_used} of ${team.seats} seats used`;
  renderMembers();
}

function invitationItem(email) {
  return element('li', {}, element('span', {}, email), linkButton('Revoke', `Revoke ${email}`, () => revoke(email)));
}

function showInvitations({ invitations }) {
  byId('invitations').replaceChildren(...invitations.map(invitationItem));
}

async function revoke(email) {
  showInvitations(await api('DELETE', `invitations?${new URLSearchParams({ email })}`));
  toast('Invitation revoked');
}

byId('role').addEventListener('change', renderMembers);

onSubmit(byId('invite'), async (invitation) => {
  showInvitations(await api('POST', 'invitations', invitation));
  byId('invite').reset();
  toast('Invitation sent');
});

api('GET', 'members').then(showMembers);
api('GET', 'invitations').then(showInvitations);
