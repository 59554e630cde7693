// The list of jobs.

import {apiUrl, pageUrl} from './api.js';
import {h} from './dom.js';
import {link, use} from './live.js';
import {badge, bar, empty, filters, heading, loaded, table, turn} from './parts.js';
import {capital, count, elapsed, eta, isFinished, moment, number, percent} from './words.js';

const PAGE = 50;

const SHOWN = new Map([
  ['all', []],
  ['active', ['pending', 'running', 'paused']],
  ['succeeded', ['succeeded']],
  ['failed', ['failed']],
  ['cancelled', ['cancelled']],
]);

export function jobsPage(route) {
  const show = SHOWN.has(route.parameters.show) ? route.parameters.show : 'all';
  const offset = Number(route.parameters.offset) || 0;
  const jobs = use('jobs', apiUrl(['jobs'], {state: SHOWN.get(show), offset, limit: PAGE}));
  return [
    heading('Jobs', filters('Jobs to show', [...SHOWN.keys()].map(name =>
      ({text: capital(name), href: pageUrl(['jobs'], {show: name}), chosen: name === show})))),
    h('section.card', {'aria-busy': jobs.loading && 'true'},
      loaded(jobs, list => (list.length ? jobTable(list) : nothing(show))),
      (offset > 0 || jobs.next) && h('footer.pager',
        h('span', `From job ${number(offset + 1)}, newest first`),
        turn('Newer', offset > 0 && route.with({offset: Math.max(0, offset - PAGE)})),
        turn('Older', jobs.next && route.with({offset: offset + PAGE})))),
  ];
}

function nothing(show) {
  const command = `lockstep ${link.source?.local ? 'run' : 'submit'} job.yaml`;
  return show === 'all'
    ? empty('No jobs yet', 'A job appears here the moment it is stored.', command)
    : empty(`No ${show} jobs`, 'Any that there are will appear here.');
}

const jobTable = jobs => table('jobs', jobs, job => job.id, {
  'Job': job => [
    h('a.name.whole-row', {href: pageUrl(['jobs', job.id])}, job.id),
    job.waiting_for && h('p.why', capital(job.waiting_for)),
    job.problem && h('p.why', capital(job.problem)),
  ],
  'State': job => badge(job.state),
  'Phase': phase,
  'Progress': job => h('div.progress', bar(job.id, [job.state, job.fraction]), h('span', percent(job.fraction))),
  'Time': job => job.started_at && [elapsed(job), !isFinished(job) && eta(job) && h('p.faint', eta(job), ' in this phase')],
  'Submitted': job => Date.parse(job.submitted_at) > 0 && moment(job.submitted_at),
});

function phase(job) {
  if (job.problem) return null;
  if (!job.phase) return h('span.faint', count(job.phases, 'phase'));
  return [
    job.phase, h('span.faint', ` ${job.position + 1} of ${job.phases}`),
    job.total > 0 && h('p.faint', `${number(job.succeeded)} of ${count(job.total, 'task')}`,
      job.failed > 0 && h('span.alarm', ` · ${number(job.failed)} failed`)),
  ];
}
