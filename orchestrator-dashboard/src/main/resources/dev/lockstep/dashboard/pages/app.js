// The frame around every page: navigation, and the state of the connection.

import {feedback} from './actions.js';
import {currentRoute, pageUrl} from './api.js';
import {coordinationPage, schedulesPage, workersPage} from './cluster.js';
import {h, mount, redraw} from './dom.js';
import {jobPage} from './job.js';
import {jobsPage} from './jobs.js';
import {forgetAll, isCurrent, link, listen} from './live.js';
import {empty, heading, notice} from './parts.js';

const SECTIONS = new Map([
  ['jobs', {title: 'Jobs', page: route => (route.path[1] ? jobPage(route) : jobsPage(route))}],
  ['workers', {title: 'Workers', page: workersPage}],
  ['schedules', {title: 'Schedules', page: schedulesPage}],
  ['coordination', {title: 'Gates & locks', page: coordinationPage}],
]);

const NOWHERE = {title: 'Not found', page: () => [heading('Not found'), empty('There is no such page', 'Choose one above.')]};

let shownPath = null;

function view() {
  const route = currentRoute();
  const section = SECTIONS.get(route.path[0] ?? 'jobs') ?? NOWHERE;
  const path = pageUrl(route.path);
  const moved = shownPath !== null && shownPath !== path;
  if (moved) forgetAll();
  shownPath = path;
  document.title = `${route.path[1] ?? section.title} · Lockstep`;
  return [
    h('header.top', {key: 'top'}, h('div',
      h('button.skip', {onclick: focusHeading}, 'Skip to the content'),
      h('a.brand', {href: '#/jobs', 'aria-label': 'Lockstep'}, h('img', {src: 'assets/logo.svg', alt: ''}), h('span', 'Lockstep')),
      h('nav', {'aria-label': 'Sections'}, [...SECTIONS].map(([name, each]) =>
        h('a', {href: pageUrl([name]), 'aria-current': each === section && 'page'}, each.title))),
      connection())),
    h('div.outage', {key: 'outage'}, outage()),
    h('main', {key: path, class: !isCurrent() && 'stale', drawn: moved ? arrive : null}, section.page(route)),
    feedback(),
  ];
}

const focusHeading = () => document.querySelector('h1')?.focus({preventScroll: true});

function arrive() {
  scrollTo(0, 0);
  focusHeading();
}

function connection() {
  const {source} = link;
  const [kind, text] = !isCurrent() ? ['down', 'Disconnected'] : source ? ['up', 'Live'] : ['', 'Connecting'];
  return h('p.connection', {class: kind},
    source && h('code', source.local ? 'local state' : source.address), h('i'), h('span', text));
}

function outage() {
  if (isCurrent()) return null;
  const known = link.source && ` This page shows what was known at ${new Date(link.heardAt).toLocaleTimeString()}.`;
  switch (link.failure ? link.failure.status : 503) {
    case 401:
      return notice('failed', 'The token has changed.', 'Open the new link that ', h('code', 'lockstep dashboard'), ' printed.', known);
    case 429:
      return notice('paused', 'The dashboard has too many viewers.', 'Trying again.', known);
    case 503:
      return notice('paused', 'The dashboard cannot reach ZooKeeper.', 'It keeps trying.', known);
    default:
      return notice('paused', 'The dashboard does not answer.', 'Jobs go on without it. Trying again.', known);
  }
}

// The cookie has taken over, so the token need not stay in the address bar, or in a link copied from it.
history.replaceState(null, '', location.pathname + location.hash);
addEventListener('hashchange', redraw);
setInterval(redraw, 1_000);
mount(view);
listen();
