// The components that several pages share.

import {h} from './dom.js';
import {capitalize, number} from './format.js';

/** Each state has its own shape, so that colour is not the only cue. */
export const stateIcon = state => h('span.state-icon', {class: state, role: 'img', 'aria-label': state});

export const badge = (state, text = capitalize(state)) =>
  h('span.badge', {class: state}, h('span.state-icon', {class: state}), text);

export const tag = (...content) => h('span.tag', content);

export const none = () => h('span.faint', '—');

/** A progress bar from [state, fraction] pairs. */
export function bar(label, ...parts) {
  const done = Math.round(100 * parts.reduce((sum, [, fraction]) => sum + fraction, 0));
  return h('span.bar', {role: 'progressbar', 'aria-label': label, 'aria-valuenow': done},
    parts.map(([state, fraction]) =>
      h('span', {class: state + (fraction > 0 ? ' nonzero' : ''), style: `width: ${100 * Math.max(0, fraction)}%`})));
}

export const heading = (title, ...beside) => h('header.heading', h('h1', {tabindex: -1}, title), beside);

export const card = (key, title, tools, ...content) =>
  h('section.card', {key, id: key, 'aria-label': title}, h('header', h('h2', title), tools), content);

export const empty = (title, text, command) =>
  h('div.empty', h('span.illustration', h('i'), h('i'), h('i')), h('h3', title), h('p', text), command && h('code', command));

export const notice = (kind, title, ...content) =>
  h('div.notice', {class: kind, key: kind, role: 'status'}, h('strong', title), ' ', content);

/** Draws a resource's data once there is some; until then a placeholder, or the error. */
export function loaded(resource, view) {
  if (resource.data) return view(resource.data);
  return resource.error
    ? h('div.empty', h('h3', 'This cannot be shown'), h('p', capitalize(resource.error.message)))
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

/** A row of filter links, one of them selected, from {text, href, chosen, amount}. */
export const filters = (label, options) =>
  h('nav.filters', {'aria-label': label}, options.map(({text, href, chosen, amount}) =>
    h('a', {key: text, href, 'aria-current': chosen && 'true'}, text, amount !== undefined && h('span', number(amount)))));

/** Without a URL the button is disabled but stays in place, so that keyboard focus is not lost on the last page. */
export const pageButton = (text, href) =>
  h('button', {key: text, 'aria-disabled': !href && 'true', onclick: () => href && location.assign(href)}, text);

/** A modal dialog, open for as long as it is drawn. The browser traps the focus, handles Escape, and restores the focus. */
export const modal = (key, label, onclose, ...content) =>
  h('dialog', {
    key,
    class: key,
    'aria-label': label,
    afterDraw: dialog => dialog.dataset.shown || show(dialog),
    onclick: event => event.target === event.currentTarget && event.target.close(),
    onclose,
  }, content);

function show(dialog) {
  dialog.dataset.shown = 'true';
  dialog.showModal();
}
