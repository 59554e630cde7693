// Buttons that change something: they may ask first, and they tell what came of it.

import {apiUrl, request} from './api.js';
import {h, redraw} from './dom.js';
import {isCurrent, link, refresh} from './live.js';
import {modal} from './parts.js';
import {capital} from './words.js';

const TOAST_MILLIS = 7_000;

let question = null;
let toast = null;
let busy = false;

/**
 * A button that posts to `path` and then says `done`. With `ask` {title, text, confirm, option} it first opens a
 * dialog; an option {name, text} there is a check box that becomes a parameter.
 */
export function action(label, {key = label, path, done, ask, kind}) {
  const possible = isCurrent() && !link.source?.read_only && !busy;
  const onclick = () => {
    if (!possible) return;
    if (ask) question = {...ask, path, done, kind};
    else send(path, {}, done);
    redraw();
  };
  const title = link.source?.read_only && 'No run is going, so nothing can be changed';
  return h('button', {key, class: kind, title, 'aria-disabled': !possible && 'true', onclick}, label);
}

async function send(path, parameters, done) {
  busy = true;
  try {
    const receipt = await (await request(apiUrl(path, parameters), {method: 'POST'})).json();
    tell('done', receipt.applied === false ? 'Stored. It takes effect when a coordinator reads it.' : done);
  } catch (error) {
    tell('refused', capital(error.message));
  }
  busy = false;
  refresh();
}

function tell(kind, text) {
  const told = toast = {kind, text};
  redraw();
  setTimeout(() => {
    if (toast === told) toast = null;
    redraw();
  }, TOAST_MILLIS);
}

function onAnswer({target: dialog}) {
  const {path, done, option} = question;
  question = null;
  if (dialog.returnValue === 'yes') {
    send(path, option ? {[option.name]: dialog.querySelector('input').checked} : {}, done);
  }
  redraw();
}

export const feedback = () => [
  question && modal('question', question.title, onAnswer,
    h('form', {method: 'dialog'},
      h('h2', question.title),
      h('p', question.text),
      question.option && h('label', h('input', {type: 'checkbox'}), question.option.text),
      h('footer',
        h('button', {value: 'no'}, 'Not now'),
        h('button.solid', {value: 'yes', class: question.kind}, question.confirm)))),
  h('div.toasts', {key: 'toasts', role: 'status'}, toast && h('p', {class: toast.kind}, toast.text)),
];
