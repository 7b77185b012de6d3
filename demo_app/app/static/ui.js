export const byId = (id) => document.getElementById(id);

export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const cell = (content) => element('td', {}, content);

export const numberCell = (content) => element('td', { class: 'number' }, content);

export const row = (testId, ...cells) => element('tr', { 'data-testid': testId }, ...cells);

export const badge = (text) => element('span', { class: `badge ${text.toLowerCase()}` }, text);

export function linkButton(text, label, onClick) {
  const button = element('button', { class: 'link', 'aria-label': label }, text);
  button.addEventListener('click', onClick);
  return button;
}

export const toast = (...content) => byId('toast').replaceChildren(...content);

export function onSubmit(form, handle) {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(form)));
  });
}
