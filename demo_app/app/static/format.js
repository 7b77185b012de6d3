export const money = (cents) => (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

export const count = (value) => value.toLocaleString('en-US');

export const percent = (ratio, digits = 0) => `${(ratio * 100).toFixed(digits)}%`;

export const day = (iso) => new Date(iso).toLocaleDateString('en-US', { dateStyle: 'medium', timeZone: 'UTC' });
