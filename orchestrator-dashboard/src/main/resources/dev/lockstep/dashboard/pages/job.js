// The page of one job: its state, wait reason, warnings and phases.

import {action} from './actions.js';
import {apiUrl} from './api.js';
import {badge, bar, card, empty, heading, loaded, notice, stateIcon} from './components.js';
import {h} from './dom.js';
import {capitalize, count, elapsed, eta, isFinished, number, relativeTime, someOf} from './format.js';
import {useResource} from './live.js';
import {stripTerminalCodes, taskSheet} from './log.js';
import {tasksCard} from './tasks.js';
import {timelineCard} from './timeline.js';

const MAX_PHASES_DRAWN = 12;
const MAX_MEMBERS_DRAWN = 12;
const MAX_BARRIERS_DRAWN = 4;

/** Of a graph with too many phases to draw, those in the first of these states are drawn first. */
const STATES_BY_INTEREST = ['failed', 'running', 'pending', 'cancelled', 'skipped', 'succeeded'];

export function jobPage(route) {
  const name = route.path[1];
  const status = useResource('status', apiUrl(['jobs', name]));
  const job = status.data;
  const back = h('a.back', {key: 'back', href: '#/jobs'}, 'Jobs');
  if (!job) {
    return [back, heading(name), h('section.card', status.error?.status === 404
      ? empty('There is no such job', 'It may have been deleted, or have passed its retention.')
      : loaded(status))];
  }
  const top = [
    back,
    heading(job.id, badge(job.state), h('div.buttons', buttons(job))),
    summaryLine(job),
    job.waiting_for && notice('paused', 'Waiting:', job.waiting_for),
    job.reason && abortNotice(job, route),
  ];
  // A job whose stored data cannot be read has no phases to show.
  if (!job.phases.length) return top;
  const phase = job.phases.find(each => each.name === route.parameters.phase) ?? defaultPhase(job);
  return [
    ...top,
    warnings(job, route),
    phases(job, phase, route),
    timelineCard(job, route),
    tasksCard(job, phase, route),
    route.parameters.task && taskSheet(job, phase, route),
  ];
}

/** The phase to select when the URL names none: the first running, failed, cancelled or pending one, else the largest. */
function defaultPhase({phases}) {
  const inState = state => phases.find(phase => phase.state === state);
  return phases.find(phase => phase.running) ?? inState('running') ?? inState('failed') ?? inState('cancelled')
    ?? inState('pending') ?? phases.reduce((largest, phase) => (phase.succeeded > largest.succeeded ? phase : largest));
}

function buttons(job) {
  const path = verb => ['jobs', job.id, verb];
  if (job.state === 'succeeded') return null;
  if (isFinished(job)) {
    return action('Retry', {
      path: path('retry'),
      done: `Retrying ${job.id}`,
      kind: 'solid',
      ask: {
        title: `Retry ${job.id}?`,
        text: `The tasks that did not succeed run again, and then ${job.graph ? 'what depends on them' : 'every later phase'}.`,
        option: {name: 'force', text: 'Also tasks that must run at most once (on_lost: fail)'},
        confirm: 'Retry the job',
      },
    });
  }
  const resume = key => action('Resume', {key, path: path('resume'), done: `Resumed ${job.id}`, kind: 'solid'});
  return [
    // One branch of a graph can wait at its pause_before while the others run.
    job.state !== 'paused' && job.phases.some(phase => phase.held) && resume('approve'),
    job.state === 'paused'
      ? resume('pause')
      : action('Pause', {key: 'pause', path: path('pause'), done: `Paused ${job.id}. Running tasks finish.`}),
    action('Cancel', {
      path: path('cancel'),
      done: `Cancelling ${job.id}`,
      kind: 'danger',
      ask: {
        title: `Cancel ${job.id}?`,
        text: 'Its running tasks are stopped. Phases with “when: always” still run, unless it is cancelled again.',
        confirm: 'Cancel the job',
      },
    }),
  ];
}

const summaryLine = job => h('p.facts', {key: 'facts'},
  job.description && h('span.description', job.description),
  Date.parse(job.submitted_at) > 0 && h('span', 'Submitted ', relativeTime(job.submitted_at)),
  job.started_at && h('span', isFinished(job) ? 'Took ' : 'Running for ', elapsed(job)));

function abortNotice(job, route) {
  const task = job.phases.find(phase => phase.state === 'failed')?.failures[0];
  return notice('failed', capitalize(job.reason), task && [
    task.last_lines?.trim() && h('pre', stripTerminalCodes(task.last_lines).trimEnd().split('\n').slice(-8).join('\n')),
    h('p', h('a', {href: route.with({phase: task.phase, task: task.index})}, `Open the log of ${task.phase}[${task.index}]`),
      h('span.faint', ` · ${task.reason} on ${task.worker}`)),
  ]);
}

function warnings(job, route) {
  const line = (phase, {text, attempts, first_task: task, round}) => h('p',
    task === null ? phase.name
      : h('a', {href: route.with({phase: phase.name, task, round: phase.loop ? round : null})}, `${phase.name}[${task}]`),
    attempts > 1 && ` and ${count(attempts - 1, 'more attempt')}`, `: ${text}`);
  const lines = job.phases.flatMap(phase => phase.warnings.map(warning => line(phase, warning)));
  return lines.length > 0 && notice('warning', count(lines.length, 'warning'), lines);
}

/** The card of phases. If there are too many, it shows those around the selected one. */
function phases(job, chosen, route) {
  if (job.graph) return graphPhases(job, chosen, route);
  const first = Math.max(0, Math.min(job.phases.indexOf(chosen) - MAX_PHASES_DRAWN / 2, job.phases.length - MAX_PHASES_DRAWN));
  const drawn = job.phases.slice(first, first + MAX_PHASES_DRAWN);
  const open = job.phases.find(phase => phase.state === 'running');
  const range = drawn.length < job.phases.length
    && h('p.faint', `${number(first + 1)} to ${number(first + drawn.length)} of ${number(job.phases.length)}`);
  return card('phases', 'Phases', range,
    h('ol.phases', drawn.map(phase => h('li', {key: phase.name}, phaseTile(phase, phase === chosen, route)))),
    open && barrier(open, 'The next phase'));
}

/** The same for a graph. If there are too many phases, it shows the selected one and the most active ones. */
function graphPhases({phases: all}, chosen, route) {
  const rank = phase => (phase === chosen ? -2 : phase.members.length || phase.held ? -1 : STATES_BY_INTEREST.indexOf(phase.state));
  const wanted = new Set(all.toSorted((one, other) => rank(one) - rank(other)).slice(0, MAX_PHASES_DRAWN));
  const drawn = all.filter(phase => wanted.has(phase));
  const byState = Map.groupBy(all, phase => phase.state);
  const counts = STATES_BY_INTEREST.filter(state => byState.has(state))
    .map(state => `${number(byState.get(state).length)} ${state}`);
  const overview = drawn.length < all.length && h('p.faint', `${drawn.length} of ${number(all.length)}: ${counts.join(', ')}`);
  return card('phases', 'Phases', overview,
    h('ol.phases.graph', drawn.map(phase => h('li', {key: phase.name}, phaseTile(phase, phase === chosen, route)))),
    drawn.filter(phase => phase.members.length).slice(0, MAX_BARRIERS_DRAWN).map(phase => barrier(phase, 'The phase')));
}

function phaseTile(phase, chosen, route) {
  const share = amount => (phase.total ? amount / phase.total : 0);
  const href = route.with({phase: phase.name, state: null, from: null});
  return h('a.phase', {class: phase.state, href, 'aria-current': chosen && 'true'},
    h('div.title', stateIcon(phase.state), h('span.name', phase.name), h('span.faint', eta(phase) || elapsed(phase))),
    bar(phase.name,
      ['succeeded', phase.state === 'succeeded' && !phase.total ? 1 : share(phase.succeeded)],
      ['failed', share(phase.failed)],
      ['running', share(phase.running)]),
    h('p.faint', taskCounts(phase), phase.failed > 0 && h('span.error-text', ` · ${number(phase.failed)} failed`),
      phase.follows && phase.started_at && phase.skipped > 0 && ` · ${number(phase.skipped)} skipped`),
    graphLines(phase).map(line => h('p.faint', line)),
    phase.loop && h('p.faint', `↻ ${phase.loop}, round ${phase.round}`));
}

/** Why a phase of a graph waits or has ended as it did, and its keys that this does not repeat. */
function graphLines({needs, follows, if: condition, waiting_for, reason, failures}) {
  const explanation = waiting_for ?? (failures.length ? null : reason);
  return [
    explanation && capitalize(explanation),
    needs?.length > 0 && !waiting_for?.startsWith('needs ') && `After ${someOf(needs)}`,
    follows && !waiting_for?.startsWith('follows ') && `Follows ${follows}`,
    condition && !reason && `If ${condition.phase} ${condition.line === null ? 'has output' : `has the line “${condition.line}”`}`,
  ].filter(Boolean);
}

function taskCounts(phase) {
  if (phase.state === 'skipped') return 'Skipped';
  if (!phase.total_known) return 'Tasks not known yet';
  if ((phase.state === 'pending' && !phase.succeeded) || phase.succeeded === phase.total) return count(phase.total, 'task');
  return `${number(phase.succeeded)} of ${number(phase.total)}${phase.running ? ` · ${number(phase.running)} running` : ''}`;
}

/** `waiter` names what goes on once the barrier is passed. */
function barrier({name, members, running, pending}, waiter) {
  const member = ({worker, running: tasks}) =>
    h('span.member', {key: worker}, worker, h('span', tasks ? `${tasks} running` : 'waiting'));
  const unfinished = running + pending;
  return h('footer.barrier',
    h('span.faint', members.length ? 'Inside the barrier of ' : 'Nobody is inside the barrier of ', h('b', name)),
    members.slice(0, MAX_MEMBERS_DRAWN).map(member),
    members.length > MAX_MEMBERS_DRAWN && h('span.faint', `and ${number(members.length - MAX_MEMBERS_DRAWN)} more`),
    h('span.faint.next-phase', unfinished
      ? `${waiter} waits for ${count(unfinished, 'task')}`
      : members.length > 0 && `${waiter} waits for them to leave`));
}
