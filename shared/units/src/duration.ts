/** The longest duration that Go holds, about 292 years, in nanoseconds. */
export const MAX_DURATION = 2n ** 63n - 1n;

const MICROSECOND = 1000n;
const MILLISECOND = 1000n * MICROSECOND;
const SECOND = 1000n * MILLISECOND;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;
const UNITS = new Map([
  ['ns', 1n],
  ['us', MICROSECOND],
  ['\u00b5s', MICROSECOND],
  ['\u03bcs', MICROSECOND],
  ['ms', MILLISECOND],
  ['s', SECOND],
  ['m', MINUTE],
  ['h', HOUR],
]);
const TERM = /(?=\.?\d)0*([1-9]\d{0,18})?(?:\.(\d*))?([nu\u00b5\u03bcm]?s|m|h)/y;
const SIGNIFICANT_PLACES = 18;

/** Nanoseconds in text such as `1h30m` or `-1.5s`. As in Go, there is no unit for days, and only `0` needs no unit. */
export function parseDuration(text: string): number | undefined {
  const exact = parseExactDuration(text);
  return exact === undefined ? undefined : Number(exact);
}

/** Like `parseDuration`, but keeps single nanoseconds beyond 104 days. */
export function parseExactDuration(text: string): bigint | undefined {
  const negative = text.startsWith('-');
  const terms = negative || text.startsWith('+') ? text.slice(1) : text;
  if (terms === '0') return 0n;
  let total = 0n;
  TERM.lastIndex = 0;
  do {
    const [, whole = '0', allPlaces = '', unitName = ''] = TERM.exec(terms) ?? [];
    const unit = UNITS.get(unitName);
    if (unit === undefined) return undefined;
    const places = allPlaces.slice(0, SIGNIFICANT_PLACES);
    total += (BigInt(whole + places) * unit) / 10n ** BigInt(places.length);
  } while (TERM.lastIndex < terms.length);
  if (total > (negative ? MAX_DURATION + 1n : MAX_DURATION)) return undefined;
  return negative ? -total : total;
}

/** Writes nanoseconds as Go does: `1h0m0s`, `1.5s`, `250ms`. */
export function formatDuration(nanoseconds: number | bigint): string {
  const total = typeof nanoseconds === 'bigint' ? nanoseconds : BigInt(Math.trunc(nanoseconds));
  if (total < 0n) return `-${formatDuration(-total)}`;
  if (total === 0n) return '0s';
  if (total < MICROSECOND) return `${total}ns`;
  if (total < MILLISECOND) return `${inUnits(total, MICROSECOND)}\u00b5s`;
  if (total < SECOND) return `${inUnits(total, MILLISECOND)}ms`;
  const hours = total < HOUR ? '' : `${total / HOUR}h`;
  const minutes = total < MINUTE ? '' : `${(total % HOUR) / MINUTE}m`;
  return `${hours}${minutes}${inUnits(total % MINUTE, SECOND)}s`;
}

function inUnits(amount: bigint, unit: bigint): string {
  // Adding one unit, and dropping its leading 1, pads the remainder with zeros.
  const places = String((amount % unit) + unit)
    .slice(1)
    .replace(/0+$/, '');
  return places === '' ? String(amount / unit) : `${amount / unit}.${places}`;
}
