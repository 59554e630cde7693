// The pages of workers, of schedules, and of gates and locks.

import {action} from './actions.js';
import {apiUrl, pageUrl} from './api.js';
import {badge, bar, card, empty, heading, loaded, notice, table, tag} from './components.js';
import {h} from './dom.js';
import {capitalize, count, number, relativeTime} from './format.js';
import {connection, useResource} from './live.js';

/** More slots than this are drawn as a bar, not one by one. */
const MAX_SLOTS_DRAWN = 16;

const list = (name, view, emptyState) => loaded(useResource(name, apiUrl([name])), rows => (rows.length ? view(rows) : emptyState));

export function workersPage() {
  const workers = useResource('workers', apiUrl(['workers'])).data ?? [];
  const sum = field => workers.reduce((total, worker) => total + worker[field], 0);
  const command = connection.source?.local ? 'lockstep run job.yaml' : `lockstep agent --zk ${connection.source?.address ?? 'HOST:PORT'}`;
  return [
    heading('Workers', workers.length > 0 && h('p.faint',
      `${count(workers.length, 'worker')} · ${number(sum('slots_used'))} of ${count(sum('slots'), 'slot')} in use`)),
    workers.length > 0 && !workers.some(worker => worker.coordinator)
      && notice('paused', 'No worker is the coordinator.', 'No new task starts until one is elected.'),
    h('section.card', {key: 'workers'},
      list('workers', workerTable, empty('No workers', 'A host appears here as soon as its agent has started.', command))),
  ];
}

const workerTable = workers => table('workers', workers, worker => worker.name, {
  'Worker': worker => [
    h('span.name', worker.name), worker.coordinator && h('span.tag.accent', 'coordinator'),
    h('p.faint', h('code', worker.address)),
  ],
  'State': worker => [workerState(worker), worker.trouble && h('p.reason', capitalize(worker.trouble))],
  'Slots in use': worker => worker.slots > 0 && h('div.progress', slots(worker), h('span', `${worker.slots_used} of ${worker.slots}`)),
  'Labels': worker => tags(Object.entries(worker.labels).map(pair => pair.join('='))),
  'Resources': worker => tags(Object.entries(worker.resources).filter(([name, amount]) => name !== 'slots' && amount).map(resource)),
  'Action': ({name, drained}) => (drained
    ? action('Undrain', {key: 'drain', path: ['workers', name, 'undrain'], done: `${name} takes tasks again`})
    : action('Drain', {key: 'drain', path: ['workers', name, 'drain'], done: `${name} takes no more tasks`})),
});

const tags = texts => texts.length > 0 && h('div.tags', texts.map(text => tag(text)));

const resource = ([name, amount]) =>
  (name === 'memory' ? `${Number((amount / 2 ** 30).toPrecision(3))} GiB` : `${name} × ${number(amount)}`);

function workerState({trouble, drained, running}) {
  if (trouble) return badge('failed', 'In trouble');
  if (drained) return badge('paused', running ? 'Draining' : 'Drained');
  return running ? badge('running', 'Working') : badge('pending', 'Idle');
}

function slots({name, slots: all, slots_used: used}) {
  return all > MAX_SLOTS_DRAWN
    ? bar(name, ['running', used / all])
    : h('span.slots', Array.from({length: all}, (_, slot) => h('i', {class: slot < used && 'used'})));
}

export const schedulesPage = () => [
  heading('Schedules'),
  h('section.card', list('schedules', scheduleTable,
    empty('No schedules', 'Give a job file a schedule key, and add it.', 'lockstep schedule add nightly.yaml'))),
];

const scheduleTable = schedules => table('schedules', schedules, schedule => schedule.name, {
  'Schedule': schedule => [
    h('span.name', schedule.name), h('p.faint', `overlap: ${schedule.overlap} · catch up: ${schedule.catch_up}`),
  ],
  'State': schedule => (schedule.paused ? badge('paused') : badge('succeeded', 'Active')),
  'When': schedule => [h('code', schedule.after ? `after ${schedule.after}` : schedule.cron), h('p.faint', schedule.timezone)],
  'Next run': schedule =>
    (schedule.problem ? h('span.error-text', capitalize(schedule.problem)) : schedule.next_run && relativeTime(schedule.next_run)),
  'Last run': ({last_job, last_run}) =>
    last_job && [h('a', {href: pageUrl(['jobs', last_job])}, last_job), last_run && h('p.faint', relativeTime(last_run))],
  'Action': ({name, paused}) => (paused
    ? action('Resume', {key: 'pause', path: ['schedules', name, 'resume'], done: `Resumed ${name}`})
    : action('Pause', {key: 'pause', path: ['schedules', name, 'pause'], done: `Paused ${name}`})),
});

export const coordinationPage = () => [
  heading('Gates & locks'),
  card('gates', 'Closed gates', null, list('gates', gateTable,
    empty('All gates are open', 'A closed gate holds back the phases and scripts that name it.', 'lockstep gate close NAME'))),
  card('locks', 'Held locks', null, list('locks', lockTable,
    empty('No lock is held', 'Phases and scripts take turns at a lock, first come first served.', 'lockstep lock NAME -- CMD'))),
];

const gateTable = gates => table('gates', gates, gate => gate.name, {
  'Gate': gate => h('span.name', gate.name),
  'Closed by': gate => gate.closed_by.join(', '),
  'Action': ({name}) => action('Open', {
    path: ['gates', name, 'open'],
    done: `Opened ${name}`,
    ask: {title: `Open ${name}?`, text: 'Everything that waits at this gate goes ahead at once.', confirm: 'Open the gate'},
  }),
});

const lockTable = locks => table('locks', locks, lock => lock.name, {
  'Lock': lock => h('span.name', lock.name),
  'Held by': lock => lock.holder,
  'Waiting': lock => lock.waiters.length > 0 && h('ol', lock.waiters.map(waiter => h('li', waiter))),
});
