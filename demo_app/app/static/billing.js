import { api } from './api.js';
import { day, money } from './format.js';
import { badge, byId, cell, numberCell, row, toast } from './ui.js';

const STATUS_LABELS = { paid: 'Paid', refunded: 'Refunded' };

let otherCycle = null;

function lineRow(line) {
  return row('invoice-line', cell(line.item), numberCell(line.quantity), numberCell(money(line.amount)));
}

function showSubscription({ plan, cycle, cancelled, lines, total }) {
  otherCycle = cycle === 'monthly' ? 'yearly' : 'monthly';
  byId('plan').textContent = plan;
  byId('renewal').textContent = cancelled ? 'Ends with this billing period' : `Renews ${cycle}`;
  byId('change-cycle').textContent = `Switch to ${otherCycle}`;
  byId('cancel').hidden = cancelled;
  byId('resume').hidden = !cancelled;
  byId('plan-actions').hidden = false;
  byId('lines').replaceChildren(...lines.map(lineRow));
  byId('total').textContent = money(total);
}

function invoiceRow({ number, date, status, amount }) {
  return row('invoice-row', cell(number), cell(day(date)), cell(badge(STATUS_LABELS[status])), numberCell(money(amount)));
}

function showInvoices({ invoices, paid }) {
  byId('invoices').replaceChildren(...invoices.map(invoiceRow));
  byId('paid').textContent = money(paid);
  const records = invoices.map(({ number, date, status, amount }) => [number, date, status, amount / 100].join());
  const csv = ['invoice,date,status,amount', ...records].join('\n');
  byId('export').href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
}

byId('cancel').addEventListener('click', () => byId('cancel-dialog').showModal());

byId('confirm-cancel').addEventListener('click', async () => {
  byId('cancel-dialog').close();
  showSubscription(await api('POST', 'subscription/cancel'));
  toast('Plan cancelled');
});

byId('resume').addEventListener('click', async () => {
  showSubscription(await api('POST', 'subscription/resume'));
  toast('Plan resumed');
});

byId('change-cycle').addEventListener('click', async () => {
  showSubscription(await api('PUT', 'subscription/cycle', { cycle: otherCycle }));
  toast('Billing cycle changed');
});

api('GET', 'subscription').then(showSubscription);
api('GET', 'invoices').then(showInvoices);
