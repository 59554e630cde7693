// What several pages are made of.

import {h} from './dom.js';
import {capital, number} from './words.js';

/** A state has a shape as well as a colour. */
export const mark = state => h('span.mark', {class: state, role: 'img', 'aria-label': state});

export const badge = (state, text = capital(state)) =>
  h('span.badge', {class: state}, h('span.mark', {class: state}), text);

export const tag = (...content) => h('span.tag', content);

export const none = () => h('span.faint', '—');

/** A progress bar from [state, fraction] pairs. */
export function bar(label, ...parts) {
  const done = Math.round(100 * parts.reduce((sum, [, fraction]) => sum + fraction, 0));
  return h('span.bar', {role: 'progressbar', 'aria-label': label, 'aria-valuenow': done},
    parts.map(([state, fraction]) =>
      h('span', {class: state + (fraction > 0 ? ' some' : ''), style: `width: ${100 * Math.max(0, fraction)}%`})));
}

export const heading = (title, ...beside) => h('header.heading', h('h1', {tabindex: -1}, title), beside);

export const card = (key, title, tools, ...content) =>
  h('section.card', {key, id: key, 'aria-label': title}, h('header', h('h2', title), tools), content);

export const empty = (title, text, command) =>
  h('div.empty', h('span.sketch', h('i'), h('i'), h('i')), h('h3', title), h('p', text), command && h('code', command));

export const notice = (kind, title, ...content) =>
  h('div.notice', {class: kind, key: kind, role: 'status'}, h('strong', title), ' ', content);

/** Draws a resource's data once there is some; until then its outline, or what went wrong. */
export function loaded(resource, view) {
  if (resource.data) return view(resource.data);
  return resource.error
    ? h('div.empty', h('h3', 'This cannot be shown'), h('p', capital(resource.error.message)))
    : h('div.loading', {role: 'status', 'aria-label': 'Loading'}, h('i'), h('i'), h('i'));
}

/** `columns` maps each heading to a function from a row to its cell. At phone width a row becomes a small card. */
export function table(name, rows, key, columns) {
  const kind = title => title.toLowerCase().replaceAll(' ', '-');
  return h('table', {class: name},
    h('thead', h('tr', Object.keys(columns).map(title => h('th', {class: kind(title), scope: 'col'}, h('span', title))))),
    h('tbody', rows.map(row => h('tr', {key: key(row)},
      Object.entries(columns).map(([title, cell]) => {
        const content = cell(row);
        const blank = !content && content !== 0;
        return h('td', {class: kind(title) + (blank ? ' blank' : ''), 'data-label': title}, blank ? none() : content);
      })))));
}

/** Links of which one is chosen, from {text, href, chosen, amount}. */
export const filters = (label, options) =>
  h('nav.filters', {'aria-label': label}, options.map(({text, href, chosen, amount}) =>
    h('a', {key: text, href, 'aria-current': chosen && 'true'}, text, amount !== undefined && h('span', number(amount)))));

/** A button without an address stays where it is, so that the keyboard does not lose its place on the last page. */
export const turn = (text, href) =>
  h('button', {key: text, 'aria-disabled': !href && 'true', onclick: () => href && location.assign(href)}, text);

/** A modal dialog for as long as it is drawn. The browser keeps the focus inside, closes it on Escape, and gives the focus back. */
export const modal = (key, label, onclose, ...content) =>
  h('dialog', {
    key,
    class: key,
    'aria-label': label,
    drawn: dialog => dialog.dataset.shown || show(dialog),
    onclick: event => event.target === event.currentTarget && event.target.close(),
    onclose,
  }, content);

function show(dialog) {
  dialog.dataset.shown = 'true';
  dialog.showModal();
}
