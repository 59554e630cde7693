// A phase's tasks, a page at a time.

import {apiUrl} from './api.js';
import {h} from './dom.js';
import {use} from './live.js';
import {badge, bar, card, empty, filters, loaded, table, turn} from './parts.js';
import {capital, count, elapsed, number, percent} from './words.js';

const PAGE = 25;
const ITEM_CHARACTERS = 300;
const STATES = ['running', 'pending', 'succeeded', 'failed'];
const RARE_STATES = ['cancelled', 'skipped'];

/** Under a filter, only having been there tells where the page before this one starts. */
const previousPages = new Map();

export function tasksCard(job, phase, route) {
  const {state} = route.parameters;
  const from = Number(route.parameters.from) || 0;
  const tasks = use('tasks', apiUrl(['jobs', job.id, 'tasks'], {phase: phase.name, state, from, limit: PAGE}));
  const here = changes => route.with({phase: phase.name, ...changes});
  const next = tasks.next && here({from: tasks.next.get('from')});
  if (next) previousPages.set(next, from);
  const previous = state ? previousPages.get(here({from})) ?? 0 : Math.max(0, from - PAGE);

  const choice = (name, amount) =>
    ({text: capital(name ?? 'all'), amount, href: here({state: name, from: null}), chosen: name === state});
  const tools = [
    h('select', {'aria-label': 'Phase', onchange: ({target}) => location.assign(here({phase: target.value, from: null}))},
      job.phases.map(({name}) => h('option', {key: name, selected: name === phase.name}, name))),
    filters('Tasks to show', [
      choice(undefined, phase.total),
      ...STATES.map(name => choice(name, phase[name])),
      ...(phase.skipped ? RARE_STATES.map(name => choice(name)) : []),
    ]),
  ];
  return card('tasks', 'Tasks', tools,
    h('div', {'aria-busy': tasks.loading && 'true'},
      loaded(tasks, list => (list.length ? taskTable(list, route) : nothing(phase, state, from)))),
    (from > 0 || next) && h('footer.pager',
      h('span', count(phase[state] ?? phase.total, STATES.includes(state) ? `${state} task` : 'task')),
      h('input', {
        'type': 'number', 'min': 0, 'max': phase.total - 1, 'placeholder': 'Go to index', 'aria-label': 'Go to index',
        'onchange': ({target}) => target.reportValidity() && location.assign(here({from: target.value})),
      }),
      turn('Previous', from > 0 && here({from: previous})),
      turn('Next', next)));
}

function nothing(phase, state, from) {
  if (state || from) {
    return empty(`No ${state ?? ''} tasks`, `${phase.name} has none${from ? ` from index ${number(from)} on` : ''}.`);
  }
  return phase.total_known || phase.state === 'skipped'
    ? empty('No tasks', `${phase.name} had nothing to do.`)
    : empty('Tasks not known yet', 'They depend on the output of an earlier phase, or on the workers.');
}

const taskTable = (tasks, route) => table('tasks', tasks, task => task.index, {
  'Task': task => h('a.whole-row', {href: route.with({phase: task.phase, task: task.index}), title: 'Open its log'},
    h('span.index', task.index), h('span.item', task.item?.slice(0, ITEM_CHARACTERS))),
  'State': task => badge(task.state),
  'Progress': progress,
  'Worker': task => task.worker && [task.worker, task.attempt > 1 && h('span.tag.retry', `attempt ${task.attempt}`)],
  'Time': elapsed,
});

export function progress({state, index, reason, progress: {fraction, message}}) {
  if (reason) return h('span', {class: state === 'failed' ? 'alarm' : 'faint'}, reason);
  if (state !== 'running' || fraction === null) return message && h('span.faint', message);
  return h('div.progress', bar(`Task ${index}`, ['running', fraction]), h('span', percent(fraction)), h('span.message.faint', message));
}
