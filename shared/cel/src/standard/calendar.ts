import { charge } from '../cost.ts';
import { CelError } from '../errors.ts';
import { method, type Overload } from '../overload.ts';
import { MILLISECOND, SECOND, type Duration, type Timestamp } from '../values/time.ts';

const DAY_MILLIS = 86_400_000;
const OFFSET = /^([+-]?)(\d\d?):(\d\d)(?::(\d\d))?$/;
const COST_OF_A_NAMED_ZONE = 50;

/** Each reads a date that has been shifted so that its UTC fields are the local ones. */
const FIELDS: Readonly<Record<string, (date: Date) => number>> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getDayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MILLIS,
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

const UNITS = { getHours: 3600n * SECOND, getMinutes: 60n * SECOND, getSeconds: SECOND, getMilliseconds: MILLISECOND };

/** By name in lower case, so there are no more than there are zones. */
const zones = new Map<string, Intl.DateTimeFormat>();

export const CALENDAR: readonly Overload[] = [
  ...Object.entries(FIELDS).flatMap(([name, read]) => [
    method(`timestamp.${name}(): int`, ({ millis }: Timestamp) => read(new Date(millis))),
    method(`timestamp.${name}(string): int`, ({ millis }: Timestamp, zone: string) =>
      read(new Date(millis + offsetMillis(zone, millis))),
    ),
  ]),
  ...Object.entries(UNITS).map(([name, unit]) =>
    method(`duration.${name}(): int`, ({ nanos }: Duration) => Number(nanos / unit)),
  ),
];

function offsetMillis(zone: string, millis: number): number {
  const offset = OFFSET.test(zone) ? zone : namedZone(zone).format(millis).split('GMT')[1];
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(offset ?? '') ?? [];
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * (sign === '-' ? -1000 : 1000);
}

function namedZone(name: string): Intl.DateTimeFormat {
  charge(COST_OF_A_NAMED_ZONE);
  const timeZone = name.toLowerCase() || 'utc';
  try {
    const format = zones.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    zones.set(timeZone, format);
    return format;
  } catch (cause) {
    throw new CelError(`unknown time zone ${name}`, { cause });
  }
}
