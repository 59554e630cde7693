// Formats numbers, durations and times.

import {h} from './dom.js';
import {now} from './live.js';

export const number = value => value.toLocaleString('en-US');

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

export const capitalize = text => text.charAt(0).toUpperCase() + text.slice(1);

/** The first three names, and how many more there are. */
export const someOf = names => names.slice(0, 3).join(', ') + (names.length > 3 ? ` and ${number(names.length - 3)} more` : '');

export const percent = fraction => Math.floor(fraction * 100) + '%';

export const isFinished = job => ['succeeded', 'failed', 'cancelled'].includes(job.state);

export function duration(millis) {
  if (millis < 1_000) return `${Math.max(0, Math.round(millis))}ms`;
  if (millis < 10_000) return `${Math.floor(millis / 100) / 10}s`;
  const seconds = Math.floor(millis / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3_600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ];
  const first = parts.findIndex(([amount]) => amount);
  return parts.slice(first, first + 2).filter(([amount]) => amount).map(part => part.join('')).join(' ');
}

/** How long a job, phase or task took, or has taken so far. */
export function elapsed({started_at, ended_at}) {
  if (!started_at) return null;
  if (ended_at) return duration(Date.parse(ended_at) - Date.parse(started_at));
  return duration(Math.max(1, Math.floor((now() - Date.parse(started_at)) / 1000)) * 1000);
}

export const eta = ({eta_seconds}) => eta_seconds && `${duration(eta_seconds * 1000)} left`;

/** "5m ago" or "in 2h", with the exact time as its tooltip. */
export function relativeTime(time) {
  const ago = now() - Date.parse(time);
  const rough = duration(Math.max(1, Math.floor(Math.abs(ago) / 1000)) * 1000);
  const text = ago < -1_000 ? `in ${rough}` : ago < 5_000 ? 'just now' : `${rough.split(' ')[0]} ago`;
  return h('time', {datetime: time, title: new Date(time).toLocaleString()}, text);
}
