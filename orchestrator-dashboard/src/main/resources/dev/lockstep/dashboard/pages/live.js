// Fetches and caches the data that a page shows, and fetches it again when the event stream reports a change.

import {apiUrl, lines, request, sleep} from './api.js';
import {redraw} from './dom.js';

const IDLE_TIMEOUT_MILLIS = 10_000;
const RECONNECT_MILLIS = 1_500;

/** `source` is the last event; `failure` is why the stream is down. */
export const connection = {source: null, failure: null, lastEventAt: Date.now(), clockSkew: 0};

export const isCurrent = () => !connection.failure && connection.source?.connected !== false;

/** The server's time. It stops while disconnected, so that elapsed times do not run on over stale data. */
export const now = () => (isCurrent() ? Date.now() : connection.lastEventAt) + connection.clockSkew;

const resources = new Map();

/**
 * The latest reply from a URL: {data, next, error, loading}. If the URL for this name changes, the old data stays until
 * the new data arrives, so that a table does not go blank while paging.
 */
export function useResource(name, url) {
  let resource = resources.get(name);
  if (resource?.url !== url) {
    resource = {name, url, data: resource?.data, loading: true};
    resources.set(name, resource);
    read(resource);
  }
  return resource;
}

export const clearResources = () => resources.clear();

export const refresh = () => resources.forEach(read);

/** Limits the load on the server: one request at a time, each followed by a pause as long as it took, up to 2 s. */
async function read(resource) {
  resource.stale = true;
  if (resource.reading) return;
  resource.reading = true;
  while (resource.stale && resources.get(resource.name) === resource) {
    resource.stale = false;
    const start = performance.now();
    try {
      const response = await request(resource.url);
      const next = response.headers.get('Link')?.match(/\?(.*)>/)[1];
      Object.assign(resource, {data: await response.json(), next: next && new URLSearchParams(next), error: null});
    } catch (error) {
      resource.error = error;
      if (resource.loading || error.status === 404) resource.data = undefined;
    }
    resource.loading = false;
    redraw();
    await sleep(Math.min(2_000, performance.now() - start));
  }
  resource.reading = false;
}

function onEvent(changed, source) {
  const differs = source.connected !== connection.source?.connected || source.read_only !== connection.source?.read_only;
  Object.assign(connection, {source, failure: null, clockSkew: Date.parse(source.now) - Date.now()});
  if (source.connected) {
    connection.lastEventAt = Date.now();
    const failed = [...resources.values()].some(({error}) => error && !(error.status < 500));
    if (changed || differs || failed) refresh();
  }
  redraw();
}

/** Reads the event stream for ever. A hidden tab closes it, because a browser allows only six connections to a host. */
export async function listen() {
  for (;;) {
    const stop = new AbortController();
    const startIdleTimer = () => setTimeout(() => stop.abort(), IDLE_TIMEOUT_MILLIS);
    let timer = startIdleTimer();
    try {
      let changed = false;
      for await (const arrived of lines(apiUrl(['events']), stop.signal)) {
        clearTimeout(timer);
        timer = startIdleTimer();
        for (const line of arrived) {
          if (line.startsWith('event: ')) changed = line === 'event: change';
          if (line.startsWith('data: ')) onEvent(changed, JSON.parse(line.slice('data: '.length)));
        }
        if (document.hidden) break;
      }
      if (!document.hidden) throw new Error('the dashboard has stopped');
    } catch (failure) {
      connection.failure = failure;
      redraw();
      await sleep(RECONNECT_MILLIS);
    }
    clearTimeout(timer);
    stop.abort();
    if (document.hidden) {
      await new Promise(resolve => document.addEventListener('visibilitychange', resolve, {once: true}));
    }
  }
}
