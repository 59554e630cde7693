// A timeline's time axis. Long stretches in which nothing ran, as before a retry, are folded to a narrow gap.

const GAP_SHARE = 0.03;
const SHORTEST_GAP_MILLIS = 30_000;
const TICKS = 8;

const STEPS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map(seconds => seconds * 1_000),
  ...[1, 2, 5, 10, 15, 30].map(minutes => minutes * 60_000),
  ...[1, 2, 3, 6, 12, 24, 48, 168, 720].map(hours => hours * 3_600_000),
];

/** Builds the axis from the {start, end} spans in which something happened. `at` turns a time into a percentage of the width. */
export function axisOf(spans) {
  const sorted = spans.map(({start, end}) => ({start, end})).sort((one, other) => one.start - other.start);
  const length = pieces => pieces.reduce((sum, {start, end}) => sum + end - start, 0);
  const pieces = merged(sorted, Math.max(SHORTEST_GAP_MILLIS, length(merged(sorted, 0))));
  const shown = Math.max(1, length(pieces));
  const gap = shown * Math.min(GAP_SHARE, 0.5 / pieces.length);
  const width = shown + gap * (pieces.length - 1);

  function at(time) {
    let offset = 0;
    for (const {start, end} of pieces) {
      if (time <= end) return 100 * (offset + Math.max(0, time - start)) / width;
      offset += end - start + gap;
    }
    return 100;
  }

  const origin = pieces[0].start;
  const step = STEPS.find(each => shown / each <= TICKS) ?? shown;
  const ticks = [];
  for (const {start, end} of pieces) {
    for (let time = start; time <= end; time += step) {
      if (!ticks.length || at(time) - ticks.at(-1).at > 100 / (TICKS + 3)) ticks.push({at: at(time), elapsed: time - origin});
    }
  }
  return {at, ticks, gaps: pieces.slice(1).map(({start}, before) => ({start: pieces[before].end, end: start}))};
}

function merged(sorted, longestPause) {
  const pieces = [];
  for (const {start, end} of sorted) {
    const last = pieces.at(-1);
    if (last && start - last.end <= longestPause) last.end = Math.max(last.end, end);
    else pieces.push({start, end});
  }
  return pieces;
}
