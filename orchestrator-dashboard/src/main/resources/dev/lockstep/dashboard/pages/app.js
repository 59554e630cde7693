// The entry point: routing, the navigation bar, and the status of the connection.

import {dialogAndToast} from './actions.js';
import {currentRoute, pageUrl} from './api.js';
import {coordinationPage, schedulesPage, workersPage} from './cluster.js';
import {empty, heading, notice} from './components.js';
import {h, mount, redraw} from './dom.js';
import {jobPage} from './job.js';
import {jobsPage} from './jobs.js';
import {clearResources, connection, isCurrent, listen} from './live.js';

const SECTIONS = new Map([
  ['jobs', {title: 'Jobs', page: route => (route.path[1] ? jobPage(route) : jobsPage(route))}],
  ['workers', {title: 'Workers', page: workersPage}],
  ['schedules', {title: 'Schedules', page: schedulesPage}],
  ['coordination', {title: 'Gates & locks', page: coordinationPage}],
]);

const NOT_FOUND = {title: 'Not found', page: () => [heading('Not found'), empty('There is no such page', 'Choose one above.')]};

let shownPath = null;

function view() {
  const route = currentRoute();
  const section = SECTIONS.get(route.path[0] ?? 'jobs') ?? NOT_FOUND;
  const path = pageUrl(route.path);
  const navigated = shownPath !== null && shownPath !== path;
  if (navigated) clearResources();
  shownPath = path;
  document.title = `${route.path[1] ?? section.title} · Lockstep`;
  return [
    h('header.top', {key: 'top'}, h('div',
      h('button.skip', {onclick: focusHeading}, 'Skip to the content'),
      h('a.brand', {href: '#/jobs', 'aria-label': 'Lockstep'}, h('img', {src: 'assets/logo.svg', alt: ''}), h('span', 'Lockstep')),
      h('nav', {'aria-label': 'Sections'}, [...SECTIONS].map(([name, each]) =>
        h('a', {href: pageUrl([name]), 'aria-current': each === section && 'page'}, each.title))),
      connectionStatus())),
    h('div.outage', {key: 'outage'}, outageNotice()),
    h('main', {key: path, class: !isCurrent() && 'stale', afterDraw: navigated ? onNavigated : null}, section.page(route)),
    dialogAndToast(),
  ];
}

const focusHeading = () => document.querySelector('h1')?.focus({preventScroll: true});

function onNavigated() {
  scrollTo(0, 0);
  focusHeading();
}

function connectionStatus() {
  const {source} = connection;
  const [kind, text] = !isCurrent() ? ['down', 'Disconnected'] : source ? ['up', 'Live'] : ['', 'Connecting'];
  return h('p.connection', {class: kind},
    source && h('code', source.local ? 'local state' : source.address), h('i'), h('span', text));
}

function outageNotice() {
  if (isCurrent()) return null;
  const staleSince = connection.source && ` This page shows what was known at ${new Date(connection.lastEventAt).toLocaleTimeString()}.`;
  switch (connection.failure ? connection.failure.status : 503) {
    case 401:
      return notice('failed', 'The token has changed.', 'Open the new link that ', h('code', 'lockstep dashboard'), ' printed.', staleSince);
    case 429:
      return notice('paused', 'The dashboard has too many viewers.', 'Trying again.', staleSince);
    case 503:
      return notice('paused', 'The dashboard cannot reach ZooKeeper.', 'It keeps trying.', staleSince);
    default:
      return notice('paused', 'The dashboard does not answer.', 'Jobs go on without it. Trying again.', staleSince);
  }
}

// The cookie now holds the token. Remove it from the address bar, so that a copied link does not contain it.
history.replaceState(null, '', location.pathname + location.hash);
addEventListener('hashchange', redraw);
setInterval(redraw, 1_000);
mount(view);
listen();
