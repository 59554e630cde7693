// One task, with its log as it is written.

import {apiUrl, lines, sleep} from './api.js';
import {h, redraw} from './dom.js';
import {link, use} from './live.js';
import {badge, modal} from './parts.js';
import {progress} from './tasks.js';
import {capital, elapsed, number} from './words.js';

const KEPT_LINES = 1_000;
const LINE_CHARACTERS = 4_000;
const RECONNECT_MILLIS = 3_000;

let log = null;

/** Text as a terminal would leave it: without escape sequences, and with only what follows a line's last return. */
export const plain = text => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, '').replace(/^[^\n]*\r(?=[^\n])/gm, '');

export function taskSheet(job, phase, route) {
  const index = Number(route.parameters.task);
  const round = route.parameters.round ?? (phase.loop ? phase.round : null);
  const found = use('task', apiUrl(['jobs', job.id, 'tasks'], {phase: phase.name, round, from: index, limit: 1}));
  const task = found.loading ? null : found.data?.[0];
  const url = apiUrl(['jobs', job.id, 'logs'], {phase: phase.name, index, round, tail: KEPT_LINES, follow: true});
  // A retry of the job brings new attempts to a log that had ended.
  if (log?.url !== url || (log.ended && log.hadEnded && task?.state === 'running')) follow(url);
  log.hadEnded ||= log.ended && task && task.state !== 'running';

  const title = `${phase.name}[${index}]`;
  const fact = (name, value) => value && h('div', {class: name.toLowerCase()}, h('dt', name), h('dd', value));
  return modal('sheet', title, () => location.assign(route.with({task: null, round: null})),
    h('header',
      h('h2', title), task && badge(task.state),
      h('form', {key: 'close', method: 'dialog'}, h('button', 'Close'))),
    h('dl', task && [
      fact('Item', task.item && h('code', task.item)),
      fact('Worker', task.worker),
      fact('Round', phase.loop && String(task.round)),
      fact('Attempt', task.attempt),
      fact('Time', elapsed(task)),
      fact(task.reason ? 'Outcome' : 'Progress', progress(task)),
      fact('Warning', task.warnings.join('; ')),
    ]),
    h('div.log', {tabindex: 0, role: 'log', 'aria-label': 'Log', onscroll, drawn: stayAtEnd},
      log.rows.length >= KEPT_LINES && h('p.remark', {key: 'cut'},
        `Only the last ${number(KEPT_LINES)} lines are shown. All: lockstep logs ${job.id} ${phase.name} ${index}${link.source?.local ? ' --zk=' : ''}`),
      log.rows,
      h('p.remark', {key: 'end'}, ending(task))));
}

function ending(task) {
  if (log.failure) return capital(log.failure.message);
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
  const own = log = {url, rows: [], added: 0, atEnd: true, stop: new AbortController()};
  while (log === own && !own.ended) {
    try {
      let first = true;
      for await (const arrived of lines(url, own.stop.signal)) {
        if (first) Object.assign(own, {rows: [], attempt: null, failure: null});
        first = false;
        arrived.slice(-KEPT_LINES).forEach(line => add(own, JSON.parse(line)));
        own.rows = own.rows.slice(-KEPT_LINES);
        redraw();
      }
      Object.assign(own, {ended: true, failure: null});
    } catch (failure) {
      Object.assign(own, {failure, ended: failure.status === 400 || failure.status === 404});
      await sleep(own.ended ? 0 : RECONNECT_MILLIS);
    }
    redraw();
  }
}

function add(to, {attempt, worker, text, error}) {
  const row = (selector, content) => to.rows.push(h(selector, {key: to.added++}, content));
  if (error) {
    row('p.remark.alarm', `The log on ${worker} cannot be read: ${error}`);
    return;
  }
  if (attempt !== to.attempt) row('p.attempt', `Attempt ${attempt} on ${worker}`);
  to.attempt = attempt;
  const shown = plain(text);
  row('p.line', shown.length > LINE_CHARACTERS ? shown.slice(0, LINE_CHARACTERS) + '…' : shown);
}
