import { MAX_DURATION, formatDuration, parseExactDuration } from '@reeve/units';
import { ValueError, functionError } from '../errors.ts';
import type { Evaluation } from '../evaluation.ts';
import { ANY, STRING, compiled, taking } from './parameters.ts';
import { define, defineVariadic, type Builtins, type Parameter } from './signature.ts';
import { compileLayout, type Time } from './time-layout.ts';

type TimeReader = (text: string) => Time;

const MILLISECOND = 1_000_000n;
const SECOND = 1000n * MILLISECOND;
const INTEGER = /^[+-]?\d{1,19}$/;
const MAX_LAYOUT_LENGTH = 256;
const STEPS_PER_TIME = 50;

/** Go rounds times from the start of the year 1, which makes a multiple of 168h begin on a Monday. */
const YEAR_ONE = -62_135_596_800n * SECOND;

const readRfc3339 = readerFor('2006-01-02T15:04:05Z07:00');

const TIME = converted(readRfc3339);
const DURATION = converted((text) => {
  const duration = parseExactDuration(text);
  if (duration === undefined) throw new ValueError("time: invalid duration, expected one such as '1h30m'");
  return duration;
});

/** Kyverno's own zone is UTC, so `time_now` and `time_now_utc` agree. Both ignore any arguments. */
const timeNow = defineVariadic(ANY, 0, (_ignored, evaluation) => format(now(evaluation)));

export const TIME_FUNCTIONS: Builtins = {
  time_now: timeNow,
  time_now_utc: timeNow,
  time_utc: define([TIME], ([time]) => format({ ...time, offsetSeconds: 0 })),
  time_add: define([TIME, DURATION], ([time, duration]) => format(later(time, duration))),
  time_diff: define([TIME, TIME], ([start, end]) => elapsed(start, end)),
  time_before: define([TIME, TIME], ([left, right]) => left.nanoseconds < right.nanoseconds),
  time_after: define([TIME, TIME], ([left, right]) => left.nanoseconds > right.nanoseconds),
  time_between: define(
    [TIME, TIME, TIME],
    ([time, start, end]) => start.nanoseconds < time.nanoseconds && time.nanoseconds < end.nanoseconds,
  ),
  time_truncate: define([TIME, DURATION], ([time, unit]) =>
    format(unit > 0n ? later(time, -remainder(time.nanoseconds - YEAR_ONE, unit)) : time),
  ),
  time_to_cron: define([TIME], ([time]) => {
    const date = wallClock(time);
    return [date.getUTCMinutes(), date.getUTCHours(), date.getUTCDate(), date.getUTCMonth() + 1, date.getUTCDay()].join(
      ' ',
    );
  }),
  time_since: define(
    [compiled((layout) => (layout === '' ? readRfc3339 : readerFor(layout))), STRING, STRING],
    ([read, start, end], evaluation) => elapsed(read(start), end === '' ? now(evaluation) : read(end)),
  ),
  // Any layout that is a number, even `20060102`, asks for seconds since the epoch.
  time_parse: define(
    [compiled((layout) => (INTEGER.test(layout) ? readEpochSeconds : readerFor(layout))), STRING],
    ([read, text]) => format(read(text)),
  ),
};

function converted<T>(convert: (text: string) => T): Parameter<T> {
  return taking('string', (argument) => {
    const read = STRING(argument);
    return (current, evaluation) => {
      evaluation.charge(STEPS_PER_TIME);
      return convert(read(current, evaluation));
    };
  });
}

function readerFor(layout: string): TimeReader {
  if (layout.length > MAX_LAYOUT_LENGTH) {
    throw new ValueError(`parsing time: the layout exceeds the limit of ${MAX_LAYOUT_LENGTH} characters`);
  }
  const read = compileLayout(layout);
  return (text) => {
    const time = read(text);
    if (time === undefined) throw new ValueError(`parsing time: the text is not a time in the layout "${layout}"`);
    return time;
  };
}

function readEpochSeconds(text: string): Time {
  if (!INTEGER.test(text)) throw functionError('time_parse', 'argument #2 is not a whole number of seconds');
  return { nanoseconds: BigInt(text) * SECOND, offsetSeconds: 0 };
}

function now({ environment }: Evaluation): Time {
  return { nanoseconds: BigInt(Math.floor(environment.now())) * MILLISECOND, offsetSeconds: 0 };
}

function later(time: Time, duration: bigint): Time {
  return { ...time, nanoseconds: time.nanoseconds + duration };
}

/** As in Go, a span too long for a duration gives the longest one. */
function elapsed(start: Time, end: Time): string {
  const span = end.nanoseconds - start.nanoseconds;
  return formatDuration(span > MAX_DURATION ? MAX_DURATION : span < -MAX_DURATION ? -MAX_DURATION - 1n : span);
}

function remainder(amount: bigint, unit: bigint): bigint {
  return ((amount % unit) + unit) % unit;
}

/** A date whose UTC fields show the time in its own zone, to the second. */
function wallClock({ nanoseconds, offsetSeconds }: Time): Date {
  const date = new Date(Number((nanoseconds - remainder(nanoseconds, SECOND)) / MILLISECOND) + offsetSeconds * 1000);
  if (Number.isNaN(date.getTime())) throw new ValueError('the time is out of range');
  return date;
}

/** RFC 3339, in whole seconds. */
function format(time: Time): string {
  const local = wallClock(time)
    .toISOString()
    .replace(/^\+0*|\.000Z$/g, '');
  if (time.offsetSeconds === 0) return `${local}Z`;
  const minutes = Math.floor(Math.abs(time.offsetSeconds) / 60);
  const clock = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0')).join(':');
  return `${local}${time.offsetSeconds < 0 ? '-' : '+'}${clock}`;
}
