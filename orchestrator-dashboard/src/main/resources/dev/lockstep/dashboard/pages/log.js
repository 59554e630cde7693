// The dialog that shows one task's details and follows its log.

import {apiUrl, lines, sleep} from './api.js';
import {badge, modal} from './components.js';
import {h, redraw} from './dom.js';
import {capitalize, elapsed, number} from './format.js';
import {connection, useResource} from './live.js';
import {progress} from './tasks.js';

const MAX_LINES = 1_000;
const MAX_LINE_CHARACTERS = 4_000;
const RECONNECT_MILLIS = 3_000;

let log = null;

/** Removes escape sequences and, as a terminal would, everything before a line's last carriage return. */
export const stripTerminalCodes = text => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, '').replace(/^[^\n]*\r(?=[^\n])/gm, '');

export function taskSheet(job, phase, route) {
  const index = Number(route.parameters.task);
  const round = route.parameters.round ?? (phase.loop ? phase.round : null);
  const found = useResource('task', apiUrl(['jobs', job.id, 'tasks'], {phase: phase.name, round, from: index, limit: 1}));
  const task = found.loading ? null : found.data?.[0];
  const url = apiUrl(['jobs', job.id, 'logs'], {phase: phase.name, index, round, tail: MAX_LINES, follow: true});
  // A retry of the job brings new attempts to a log that had ended.
  if (log?.url !== url || (log.ended && log.hadEnded && task?.state === 'running')) follow(url);
  log.hadEnded ||= log.ended && task && task.state !== 'running';

  const title = `${phase.name}[${index}]`;
  const field = (name, value) => value && h('div', {class: name.toLowerCase()}, h('dt', name), h('dd', value));
  return modal('sheet', title, () => location.assign(route.with({task: null, round: null})),
    h('header',
      h('h2', title), task && badge(task.state),
      h('form', {key: 'close', method: 'dialog'}, h('button', 'Close'))),
    h('dl', task && [
      field('Item', task.item && h('code', task.item)),
      field('Worker', task.worker),
      field('Round', phase.loop && String(task.round)),
      field('Attempt', task.attempt),
      field('Time', elapsed(task)),
      field(task.reason ? 'Outcome' : 'Progress', progress(task)),
      field('Warning', task.warnings.join('; ')),
    ]),
    h('div.log', {tabindex: 0, role: 'log', 'aria-label': 'Log', onscroll, afterDraw: stayAtEnd},
      log.rows.length >= MAX_LINES && h('p.note', {key: 'cut'},
        `Only the last ${number(MAX_LINES)} lines are shown. All: lockstep logs ${job.id} ${phase.name} ${index}${connection.source?.local ? ' --zk=' : ''}`),
      log.rows,
      h('p.note', {key: 'end'}, statusLine(task))));
}

function statusLine(task) {
  if (log.failure) return capitalize(log.failure.message);
  if (log.ended) return log.rows.length ? null : task?.attempt === 0 ? 'This task has not run.' : 'This task printed nothing.';
  return task?.state === 'pending' ? 'Waiting for the task to start…' : 'Following…';
}

function onscroll({target}) {
  if (log) log.atEnd = target.scrollHeight - target.scrollTop - target.clientHeight < 40;
}

function stayAtEnd(element) {
  if (log.atEnd) element.scrollTop = element.scrollHeight;
}

function unfollow() {
  log?.stop.abort();
  log = null;
}

addEventListener('hashchange', unfollow);

async function follow(url) {
  unfollow();
  const state = log = {url, rows: [], added: 0, atEnd: true, stop: new AbortController()};
  while (log === state && !state.ended) {
    try {
      let first = true;
      for await (const arrived of lines(url, state.stop.signal)) {
        if (first) Object.assign(state, {rows: [], attempt: null, failure: null});
        first = false;
        arrived.slice(-MAX_LINES).forEach(line => add(state, JSON.parse(line)));
        state.rows = state.rows.slice(-MAX_LINES);
        redraw();
      }
      Object.assign(state, {ended: true, failure: null});
    } catch (failure) {
      Object.assign(state, {failure, ended: failure.status === 400 || failure.status === 404});
      await sleep(state.ended ? 0 : RECONNECT_MILLIS);
    }
    redraw();
  }
}

function add(to, {attempt, worker, text, error}) {
  const row = (selector, content) => to.rows.push(h(selector, {key: to.added++}, content));
  if (error) {
    row('p.note.error-text', `The log on ${worker} cannot be read: ${error}`);
    return;
  }
  if (attempt !== to.attempt) row('p.attempt', `Attempt ${attempt} on ${worker}`);
  to.attempt = attempt;
  const shown = stripTerminalCodes(text);
  row('p.line', shown.length > MAX_LINE_CHARACTERS ? shown.slice(0, MAX_LINE_CHARACTERS) + '…' : shown);
}
