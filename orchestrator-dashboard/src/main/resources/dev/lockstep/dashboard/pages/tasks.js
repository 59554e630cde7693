// A phase's tasks, a page at a time.

import {apiUrl} from './api.js';
import {badge, bar, card, empty, filters, loaded, pageButton, table} from './components.js';
import {h} from './dom.js';
import {capitalize, count, elapsed, number, percent} from './format.js';
import {useResource} from './live.js';

const PAGE_SIZE = 25;
const ITEM_CHARACTERS = 300;
const STATES = ['running', 'pending', 'succeeded', 'failed'];
const RARE_STATES = ['cancelled', 'skipped'];

/** Maps a page's URL to the start of the previous page, which cannot be computed when a filter is set. */
const previousPages = new Map();

export function tasksCard(job, phase, route) {
  const {state} = route.parameters;
  const from = Number(route.parameters.from) || 0;
  const tasks = useResource('tasks', apiUrl(['jobs', job.id, 'tasks'], {phase: phase.name, state, from, limit: PAGE_SIZE}));
  const urlWith = changes => route.with({phase: phase.name, ...changes});
  const next = tasks.next && urlWith({from: tasks.next.get('from')});
  if (next) previousPages.set(next, from);
  const previous = state ? previousPages.get(urlWith({from})) ?? 0 : Math.max(0, from - PAGE_SIZE);

  const choice = (name, amount) =>
    ({text: capitalize(name ?? 'all'), amount, href: urlWith({state: name, from: null}), chosen: name === state});
  const tools = [
    h('select', {'aria-label': 'Phase', onchange: ({target}) => location.assign(urlWith({phase: target.value, from: null}))},
      job.phases.map(({name}) => h('option', {key: name, selected: name === phase.name}, name))),
    filters('Tasks to show', [
      choice(undefined, phase.total),
      ...STATES.map(name => choice(name, phase[name])),
      ...(phase.skipped ? RARE_STATES.map(name => choice(name)) : []),
    ]),
  ];
  return card('tasks', 'Tasks', tools,
    h('div', {'aria-busy': tasks.loading && 'true'},
      loaded(tasks, list => (list.length ? taskTable(list, route) : emptyState(phase, state, from)))),
    (from > 0 || next) && h('footer.pager',
      h('span', count(phase[state] ?? phase.total, STATES.includes(state) ? `${state} task` : 'task')),
      h('input', {
        'type': 'number', 'min': 0, 'max': phase.total - 1, 'placeholder': 'Go to index', 'aria-label': 'Go to index',
        'onchange': ({target}) => target.reportValidity() && location.assign(urlWith({from: target.value})),
      }),
      pageButton('Previous', from > 0 && urlWith({from: previous})),
      pageButton('Next', next)));
}

function emptyState(phase, state, from) {
  if (state || from) {
    return empty(`No ${state ?? ''} tasks`, `${phase.name} has none${from ? ` from index ${number(from)} on` : ''}.`);
  }
  if (phase.state === 'skipped' && phase.reason) return empty('No tasks', `${phase.name} was skipped: ${phase.reason}.`);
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
  if (reason) return h('span', {class: state === 'failed' ? 'error-text' : 'faint'}, reason);
  if (state !== 'running' || fraction === null) return message && h('span.faint', message);
  return h('div.progress', bar(`Task ${index}`, ['running', fraction]), h('span', percent(fraction)), h('span.message.faint', message));
}
