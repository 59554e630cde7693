// The list of jobs.

import {apiUrl, pageUrl} from './api.js';
import {badge, bar, empty, filters, heading, loaded, pageButton, table} from './components.js';
import {h} from './dom.js';
import {capitalize, count, elapsed, eta, isFinished, number, percent, relativeTime, someOf} from './format.js';
import {connection, useResource} from './live.js';

const PAGE_SIZE = 50;

const FILTERS = new Map([
  ['all', []],
  ['active', ['pending', 'running', 'paused']],
  ['succeeded', ['succeeded']],
  ['failed', ['failed']],
  ['cancelled', ['cancelled']],
]);

export function jobsPage(route) {
  const show = FILTERS.has(route.parameters.show) ? route.parameters.show : 'all';
  const offset = Number(route.parameters.offset) || 0;
  const jobs = useResource('jobs', apiUrl(['jobs'], {state: FILTERS.get(show), offset, limit: PAGE_SIZE}));
  return [
    heading('Jobs', filters('Jobs to show', [...FILTERS.keys()].map(name =>
      ({text: capitalize(name), href: pageUrl(['jobs'], {show: name}), chosen: name === show})))),
    h('section.card', {'aria-busy': jobs.loading && 'true'},
      loaded(jobs, list => (list.length ? jobTable(list) : emptyState(show))),
      (offset > 0 || jobs.next) && h('footer.pager',
        h('span', `From job ${number(offset + 1)}, newest first`),
        pageButton('Newer', offset > 0 && route.with({offset: Math.max(0, offset - PAGE_SIZE)})),
        pageButton('Older', jobs.next && route.with({offset: offset + PAGE_SIZE})))),
  ];
}

function emptyState(show) {
  const command = `lockstep ${connection.source?.local ? 'run' : 'submit'} job.yaml`;
  return show === 'all'
    ? empty('No jobs yet', 'A job appears here the moment it is stored.', command)
    : empty(`No ${show} jobs`, 'Any that there are will appear here.');
}

const jobTable = jobs => table('jobs', jobs, job => job.id, {
  'Job': job => [
    h('a.name.whole-row', {href: pageUrl(['jobs', job.id])}, job.id),
    job.waiting_for && h('p.reason', capitalize(job.waiting_for)),
    !job.waiting_for && phaseWait(job),
    job.problem && h('p.reason', capitalize(job.problem)),
  ],
  'State': job => badge(job.state),
  'Phase': phase,
  'Progress': job => h('div.progress', bar(job.id, [job.state, job.fraction]), h('span', percent(job.fraction))),
  'Time': job => job.started_at && [elapsed(job), !isFinished(job) && eta(job) && h('p.faint', eta(job), ` in ${job.graph ? job.phase : 'this phase'}`)],
  'Submitted': job => Date.parse(job.submitted_at) > 0 && relativeTime(job.submitted_at),
});

/** Why the first phase of a graph that waits does so. */
function phaseWait({graph}) {
  const first = graph && [...graph.open, ...graph.waiting].find(each => each.waiting_for);
  return first && h('p.faint', `${first.name}: ${first.waiting_for}`);
}

function phase(job) {
  if (job.problem) return null;
  if (!job.phase) return h('span.faint', count(job.phases, 'phase'));
  const open = job.graph?.open ?? [];
  if (!open.length) return [job.phase, h('span.faint', ` ${job.position + 1} of ${job.phases}`), taskCounts([job])];
  return [
    someOf(open.map(each => each.name)), h('span.faint', ` ${number(job.graph.ended)} of ${number(job.phases)} ended`),
    taskCounts(open),
  ];
}

function taskCounts(phases) {
  const [total, succeeded, failed] = ['total', 'succeeded', 'failed']
    .map(field => phases.reduce((sum, each) => sum + each[field], 0));
  return total > 0 && h('p.faint', `${number(succeeded)} of ${count(total, 'task')}`,
    failed > 0 && h('span.error-text', ` · ${number(failed)} failed`));
}
