// Who ran what, and when: a row for each worker, and a line for each barrier.

import {apiUrl} from './api.js';
import {axisOf} from './axis.js';
import {h} from './dom.js';
import {now, use} from './live.js';
import {card, empty, loaded} from './parts.js';
import {count, duration} from './words.js';

const ROW_PIXELS = 52;
const LANE_PIXELS = {least: 2, most: 18};

const LEGEND = [
  ['succeeded', 'Succeeded'],
  ['running', 'Running'],
  ['failed', 'Failed or lost'],
  ['retry', 'Retry'],
  ['straggler', 'Straggler'],
  ['idle', 'At the barrier'],
];

export function timelineCard(job, route) {
  const legend = h('ul.legend', LEGEND.map(([kind, text]) => h('li', h('i', {class: kind}), text)));
  return card('timeline', 'Timeline', legend,
    loaded(use('timeline', apiUrl(['jobs', job.id, 'timeline'])), timeline => chart(timeline, route)));
}

function timed(thing) {
  const start = Date.parse(thing.started_at);
  return {...thing, start, end: Math.max(start, thing.ended_at ? Date.parse(thing.ended_at) : now())};
}

function chart(timeline, route) {
  const phases = timeline.phases.map(timed);
  const spans = phases.flatMap(phase => [
    ...phase.crowds.map(crowd => ({...timed(crowd), phase, crowd: true})),
    ...phase.attempts.map(attempt => ({...timed(attempt), phase})),
  ]);
  if (!spans.length) return empty('Nothing has run', 'Each worker gets a row here with its first task.');

  // A retried phase opens again, after its first attempts.
  spans.forEach(({phase, start}) => (phase.start = Math.min(phase.start, start)));
  const axis = axisOf([...spans, ...phases.flatMap(({start, end}) => [{start, end: start}, {start: end, end}])]);
  const place = ({start, end}) => `left: ${axis.at(start)}%; width: ${axis.at(end) - axis.at(start)}%;`;
  const workers = [...Map.groupBy(spans, span => span.worker)]
    .sort(([one], [other]) => one.localeCompare(other, 'en', {numeric: true}));
  const lanes = workers.map(([, own]) => assignLanes(own.filter(span => !span.crowd)));
  const lane = Math.max(LANE_PIXELS.least, Math.min(LANE_PIXELS.most, Math.floor(ROW_PIXELS / Math.max(...lanes))));
  const label = phase => phase.name + (phase.round ? ` #${phase.round}` : '');
  return [
    h('div.chart', {role: 'img', 'aria-label': summary(spans, workers.length)},
      h('div.backdrop',
        phases.map(phase => h('div.band', {class: phase.ended_at ? 'passed' : 'open', style: place(phase)},
          h('span', {title: `${label(phase)}: ${count(phase.total, 'task')} in ${duration(phase.end - phase.start)}`}, label(phase)))),
        axis.gaps.map(gap => h('div.gap', {style: place(gap), title: `Nothing ran for ${duration(gap.end - gap.start)}`})),
        axis.ticks.map(({at, elapsed}) => at < 97 && h('span.tick', {style: `left: ${at}%`}, elapsed ? duration(elapsed) : '0'))),
      workers.map(([worker, own], at) => row(worker, own, {place, lane, lanes: lanes[at]}, route))),
    remarks(timeline),
  ];
}

function row(worker, spans, {place, lane, lanes}, route) {
  return h('div.row', {key: worker},
    h('span.worker', {title: worker}, worker),
    h('div.track', {style: `--lane: ${lane}px; height: ${lanes * lane}px`},
      waits(spans).map(wait => h('i.idle', {
        style: `${place(wait)} top: ${(wait.lane + 0.5) * lane - 1}px`,
        title: `${worker} waited ${duration(wait.end - wait.start)} at the barrier`,
      })),
      spans.filter(span => span.crowd).map(crowd =>
        h('i.crowd', {style: place(crowd), title: `Some of the ${count(crowd.phase.total, 'task')} of ${crowd.phase.name}`})),
      spans.filter(span => !span.crowd).map(attempt => h('a.attempt', {
        class: kindOf(attempt),
        style: `${place(attempt)} top: ${attempt.lane * lane}px`,
        title: describe(attempt),
        href: route.with({phase: attempt.phase.name, round: attempt.phase.round, task: attempt.index}),
        // The table of tasks leads to the same logs, without a thousand stops for the Tab key.
        tabindex: -1,
      }))));
}

/** Puts each attempt into the first lane that is free, and returns how many that takes. */
function assignLanes(attempts) {
  const freeAt = [0];
  for (const attempt of attempts.toSorted((one, other) => one.start - other.start)) {
    const free = freeAt.findIndex(time => time <= attempt.start);
    attempt.lane = free < 0 ? freeAt.length : free;
    freeAt[attempt.lane] = attempt.end;
  }
  return freeAt.length;
}

/** From a worker's last task in each phase to that phase's barrier. A sample cannot tell which task was the last. */
const waits = spans => [...Map.groupBy(spans, span => span.phase)]
  .map(([phase, own]) => ({last: own.reduce((one, other) => (other.end > one.end ? other : one)), phase}))
  .map(({last, phase}) => ({start: last.end, end: phase.end, lane: last.lane, phase}))
  .filter(({start, end, phase}) => end > start && !phase.crowds.length);

const isStraggler = ({start, end, phase}) => end - start > (phase.straggler_millis ?? Infinity);

function kindOf(attempt) {
  if (attempt.state === 'failed' || attempt.state === 'lost') return 'failed';
  if (attempt.state === 'cancelled') return 'cancelled';
  return [attempt.state, attempt.attempt > 1 ? 'retry' : isStraggler(attempt) ? 'straggler' : ''].join(' ');
}

const describe = attempt => [
  `${attempt.phase.name}[${attempt.index}] ${attempt.item ?? ''}`,
  `${attempt.state}, ${duration(attempt.end - attempt.start)}`
    + (attempt.attempt > 1 ? `, attempt ${attempt.attempt}` : '')
    + (isStraggler(attempt) ? ', a straggler' : ''),
].join('\n');

const summary = (spans, workers) => `A timeline of ${count(workers, 'worker')}, with `
  + `${count(spans.filter(span => kindOf(span) === 'failed').length, 'failed attempt')} and `
  + count(spans.filter(span => !span.crowd && isStraggler(span)).length, 'straggler');

function remarks({phases, omitted_phases}) {
  const crowded = phases.some(phase => phase.crowds.length);
  return (crowded || omitted_phases > 0) && h('p.remarks.faint',
    crowded && 'A striped band stands for more tasks than can be drawn. Its ends, and the tasks marked on it, come from a sample. ',
    omitted_phases > 0 && `Left out: ${count(omitted_phases, 'earlier phase')}.`);
}
