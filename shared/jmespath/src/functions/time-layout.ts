/** An instant, and the zone in which it is shown. */
export interface Time {
  /** Since the Unix epoch. */
  nanoseconds: bigint;
  offsetSeconds: number;
}

interface Fields {
  year: number;
  month?: number;
  day?: number;
  dayOfYear?: number;
  hour: number;
  minute: number;
  second: number;
  nanosecond: number;
  afternoon?: boolean;
  offsetSeconds?: number;
  /** From a zone name such as `GMT+3`, which in Go changes how the time is shown and not which instant it is. */
  shownOffsetSeconds?: number;
}

/** One piece of a layout: the text that it accepts, and what that text means. */
type Element = readonly [pattern: string, read?: (text: string) => Partial<Fields>];

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');
const FRACTION = '[.,]\\d+';
const MILLISECONDS_PER_DAY = 86_400_000;

/** The parts of Go's reference time, `Mon Jan 2 15:04:05 MST 2006`, in the order in which they are recognised. */
const LAYOUT_PIECE =
  /January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|__2|_2(?!006)|15|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?!\d)| +|./gs;

const ELEMENTS = new Map<string, Element>([
  ['2006', numeric('year', '\\d{4}')],
  ['06', ['\\d\\d', (text) => ({ year: Number(text) + (Number(text) < 69 ? 2000 : 1900) })]],
  ['January', [MONTHS.join('|'), monthByName]],
  ['Jan', [abbreviations(MONTHS), monthByName]],
  ['Monday', [WEEKDAYS.join('|')]],
  ['Mon', [abbreviations(WEEKDAYS)]],
  ['01', numeric('month', '\\d\\d')],
  ['1', numeric('month', '\\d\\d?')],
  ['02', numeric('day', '\\d\\d')],
  ['2', numeric('day', '\\d\\d?')],
  ['_2', numeric('day', ' ?\\d\\d?')],
  ['002', numeric('dayOfYear', '\\d{3}')],
  ['__2', numeric('dayOfYear', ' {0,2}\\d{1,3}')],
  ['15', numeric('hour', '\\d\\d?')],
  ['03', numeric('hour', '0\\d|1[0-2]')],
  ['3', numeric('hour', '0\\d|1[0-2]|\\d(?!\\d)')],
  ['04', numeric('minute', '\\d\\d')],
  ['4', numeric('minute', '\\d\\d?')],
  ['05', numeric('second', '\\d\\d')],
  ['5', numeric('second', '\\d\\d?')],
  ['PM', ['[AP]M', (text) => ({ afternoon: text === 'PM' })]],
  ['pm', ['[ap]m', (text) => ({ afternoon: text === 'pm' })]],
  ['MST', ['GMT[+-]\\d\\d?|[+-]\\d+|ChST|MeST|WITA|[A-Z]{3,4}T|[A-Z]{3}', zoneByName]],
]);

/** Compiles one of Go's layouts. Its reader gives `undefined` for text that does not fit or is no real date. */
export function compileLayout(layout: string): (text: string) => Time | undefined {
  const pieces = layout.match(LAYOUT_PIECE) ?? [];
  const steps = pieces.flatMap((piece, index) => {
    const elements = [toElement(piece)];
    // Seconds may be followed by a fraction that the layout does not mention.
    const takesFraction = (piece === '05' || piece === '5') && !/^[.,]\d/.test(pieces[index + 1] ?? '');
    if (takesFraction) elements.push([`(?:${FRACTION})?`, readFraction]);
    const flags = /^(?:Jan|Mon)/.test(piece) ? 'iy' : 'y';
    return elements.map(([pattern, read]) => ({ regex: new RegExp(pattern, flags), read }));
  });
  return (text) => {
    const fields: Fields = { year: 0, hour: 0, minute: 0, second: 0, nanosecond: 0 };
    let position = 0;
    for (const { regex, read } of steps) {
      regex.lastIndex = position;
      const found = regex.exec(text)?.[0];
      if (found === undefined) return undefined;
      Object.assign(fields, read?.(found));
      position += found.length;
    }
    return position === text.length ? toTime(fields) : undefined;
  };
}

function toElement(piece: string): Element {
  if (/^[-Z]07/.test(piece)) {
    const rest = piece.slice(3).replaceAll('00', '(?:[0-5]\\d|60)');
    return [`${piece.startsWith('Z') ? 'Z|' : ''}[+-](?:[01]\\d|2[0-4])${rest}`, readOffset];
  }
  if (/^[.,]0/.test(piece)) return [`[.,]\\d{${piece.length - 1}}`, readFraction];
  if (/^[.,]9/.test(piece)) return [`(?:${FRACTION})?`, readFraction];
  if (piece.startsWith(' ')) return [' +|$'];
  return ELEMENTS.get(piece) ?? [`\\u${piece.charCodeAt(0).toString(16).padStart(4, '0')}`];
}

function toTime(fields: Fields): Time | undefined {
  const { year, month, day, dayOfYear, minute, second, afternoon, offsetSeconds } = fields;
  const date = new Date(0);
  if (dayOfYear === undefined) date.setUTCFullYear(year, (month ?? 1) - 1, day ?? 1);
  else date.setTime(date.setUTCFullYear(year) + (dayOfYear - 1) * MILLISECONDS_PER_DAY);
  const isReal =
    date.getUTCFullYear() === year &&
    (month === undefined || date.getUTCMonth() === month - 1) &&
    (day === undefined || date.getUTCDate() === day);
  if (!isReal || fields.hour > 23 || minute > 59 || second > 59) return undefined;
  const hour = afternoon === undefined || fields.hour > 12 ? fields.hour : (fields.hour % 12) + (afternoon ? 12 : 0);
  const milliseconds = date.setUTCHours(hour, minute, second - (offsetSeconds ?? 0));
  return {
    nanoseconds: BigInt(milliseconds) * 1_000_000n + BigInt(fields.nanosecond),
    offsetSeconds: offsetSeconds ?? fields.shownOffsetSeconds ?? 0,
  };
}

function numeric(field: keyof Fields, pattern: string): Element {
  return [pattern, (text) => ({ [field]: Number(text) })];
}

function abbreviations(names: readonly string[]): string {
  return names.map((name) => name.slice(0, 3)).join('|');
}

function monthByName(text: string): Partial<Fields> {
  return { month: MONTHS.findIndex((name) => name.startsWith(text.toLowerCase())) + 1 };
}

/** Kyverno runs in UTC, where Go gives any other name, such as `PST`, an offset of zero. */
function zoneByName(text: string): Partial<Fields> {
  if (text === 'UTC') return { offsetSeconds: 0 };
  return /^GMT[+-]/.test(text) ? { shownOffsetSeconds: Number(text.slice(3)) * 3600 } : {};
}

function readFraction(text: string): Partial<Fields> {
  return { nanosecond: Number(text.slice(1, 10).padEnd(9, '0')) };
}

function readOffset(text: string): Partial<Fields> {
  const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
  return { offsetSeconds: (text.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds) };
}
