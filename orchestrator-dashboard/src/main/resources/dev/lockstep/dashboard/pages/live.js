// Keeps what a page shows current: one stream of events says when to read again.

import {apiUrl, lines, request, sleep} from './api.js';
import {redraw} from './dom.js';

const SILENCE_MILLIS = 10_000;
const RECONNECT_MILLIS = 1_500;

/** `source` is the last event; `failure` is why the stream is down. */
export const link = {source: null, failure: null, heardAt: Date.now(), skew: 0};

export const isCurrent = () => !link.failure && link.source?.connected !== false;

/** The server's time. It stands still while nothing new can be known. */
export const now = () => (isCurrent() ? Date.now() : link.heardAt) + link.skew;

const resources = new Map();

/**
 * What a URL last answered: {data, next, error, loading}. Data that was read under the same name from another URL
 * stays until the new arrives, so that turning a page does not empty it.
 */
export function use(name, url) {
  let resource = resources.get(name);
  if (resource?.url !== url) {
    resource = {name, url, data: resource?.data, loading: true};
    resources.set(name, resource);
    read(resource);
  }
  return resource;
}

export const forgetAll = () => resources.clear();

export const refresh = () => resources.forEach(read);

/** One request at a time, and a costly one is followed by a rest, so a busy cluster cannot swamp the server. */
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
  const differs = source.connected !== link.source?.connected || source.read_only !== link.source?.read_only;
  Object.assign(link, {source, failure: null, skew: Date.parse(source.now) - Date.now()});
  if (source.connected) {
    link.heardAt = Date.now();
    const failed = [...resources.values()].some(({error}) => error && !(error.status < 500));
    if (changed || differs || failed) refresh();
  }
  redraw();
}

/** A hidden tab lets go of its stream, because a browser has only six connections to a host. */
export async function listen() {
  for (;;) {
    const stop = new AbortController();
    const silence = () => setTimeout(() => stop.abort(), SILENCE_MILLIS);
    let timer = silence();
    try {
      let changed = false;
      for await (const arrived of lines(apiUrl(['events']), stop.signal)) {
        clearTimeout(timer);
        timer = silence();
        for (const line of arrived) {
          if (line.startsWith('event: ')) changed = line === 'event: change';
          if (line.startsWith('data: ')) onEvent(changed, JSON.parse(line.slice('data: '.length)));
        }
        if (document.hidden) break;
      }
      if (!document.hidden) throw new Error('the dashboard has stopped');
    } catch (failure) {
      link.failure = failure;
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
