import { fn, hostFn, Timestamp, type Duration } from '@reeve/cel';
import type { Library, LibraryHost } from './host.ts';

/** Multiples are counted from the year 1, so that a week begins on Monday. */
const NANOS_FROM_YEAR_ONE_TO_EPOCH = 62_135_596_800_000_000_000n;

function truncate(time: Timestamp, { nanos: step }: Duration): Timestamp {
  return step <= 0n ? time : new Timestamp(time.nanos - ((time.nanos + NANOS_FROM_YEAR_ONE_TO_EPOCH) % step));
}

function toCron({ nanos }: Timestamp): string {
  const date = new Date(Number(nanos / 1_000_000n));
  return [date.getUTCMinutes(), date.getUTCHours(), date.getUTCDate(), date.getUTCMonth() + 1, date.getUTCDay()].join(
    ' ',
  );
}

export const TIME_LIBRARY: Library = [
  hostFn<LibraryHost>('time.now(): timestamp', (host) => Timestamp.fromMillis(host.now())),
  fn('time.truncate(timestamp, duration): timestamp', truncate),
  fn('time.toCron(timestamp): string', toCron),
];
