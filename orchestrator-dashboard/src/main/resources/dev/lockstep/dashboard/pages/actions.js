// Buttons that send a POST, with an optional confirmation dialog and a toast for the result.

import {apiUrl, request} from './api.js';
import {modal} from './components.js';
import {h, redraw} from './dom.js';
import {capitalize} from './format.js';
import {connection, isCurrent, refresh} from './live.js';

const TOAST_MILLIS = 7_000;

let confirmation = null;
let toast = null;
let busy = false;

/**
 * A button that posts to `path` and then shows `done` in a toast. With `ask` {title, text, confirm, option} it first opens a
 * dialog; an option {name, text} there is a check box that becomes a parameter.
 */
export function action(label, {key = label, path, done, ask, kind}) {
  const enabled = isCurrent() && !connection.source?.read_only && !busy;
  const onclick = () => {
    if (!enabled) return;
    if (ask) confirmation = {...ask, path, done, kind};
    else send(path, {}, done);
    redraw();
  };
  const title = connection.source?.read_only && 'No run is going, so nothing can be changed';
  return h('button', {key, class: kind, title, 'aria-disabled': !enabled && 'true', onclick}, label);
}

async function send(path, parameters, done) {
  busy = true;
  try {
    const result = await (await request(apiUrl(path, parameters), {method: 'POST'})).json();
    showToast('done', result.applied === false ? 'Stored. It takes effect when a coordinator reads it.' : done);
  } catch (error) {
    showToast('refused', capitalize(error.message));
  }
  busy = false;
  refresh();
}

function showToast(kind, text) {
  const shown = toast = {kind, text};
  redraw();
  setTimeout(() => {
    if (toast === shown) toast = null;
    redraw();
  }, TOAST_MILLIS);
}

function onDialogClose({target: dialog}) {
  const {path, done, option} = confirmation;
  confirmation = null;
  if (dialog.returnValue === 'yes') {
    send(path, option ? {[option.name]: dialog.querySelector('input').checked} : {}, done);
  }
  redraw();
}

export const dialogAndToast = () => [
  confirmation && modal('confirmation', confirmation.title, onDialogClose,
    h('form', {method: 'dialog'},
      h('h2', confirmation.title),
      h('p', confirmation.text),
      confirmation.option && h('label', h('input', {type: 'checkbox'}), confirmation.option.text),
      h('footer',
        h('button', {value: 'no'}, 'Not now'),
        h('button.solid', {value: 'yes', class: confirmation.kind}, confirmation.confirm)))),
  h('div.toasts', {key: 'toasts', role: 'status'}, toast && h('p', {class: toast.kind}, toast.text)),
];
