import { parseDuration } from '@reeve/units';
import { Cron } from 'croner';

/** The first time on the schedule that is later than `after`, if there is one. Both are milliseconds since the epoch. */
export type Schedule = (after: number) => number | undefined;

const MAX_LENGTH = 1_000;
const SECOND = 1_000;

/** From seconds to years. */
const RANGES = ['0-59', '0-59', '0-23', '1-31', '1-12', '0-6', '1970-2099'];
const YEARS = 6;

const LONG_NAME =
  /\b(?:(?:sun|mon|tues|wednes|thurs|fri|satur)day|january|february|march|april|june|july|august|october|(?:septem|novem|decem)ber)/gi;

/** Croner takes neither `5/15` nor names in full, and would count a step of years from another year than 1970. */
function forCroner(field: string, position: number): string {
  const [first, last] = RANGES[position]?.split('-') ?? [];
  return field
    .replace(LONG_NAME, (name) => name.slice(0, 3))
    .replace(/(?<=^|,)(\w+)\//g, `$1-${last}/`)
    .replace(/\*\//g, position === YEARS ? `${first}-${last}/` : '*/');
}

/** A sixth field is the year, and only a seventh brings seconds. */
function withEveryField(fields: string[]): string[] {
  if (fields.length < 5 || fields.length > 7) throw new Error(`expected 5, 6 or 7 fields, and found ${fields.length}`);
  return fields.length === 7 ? fields : ['0', ...fields, '*'].slice(0, 7);
}

/** In whole seconds, as those are all that a policy's status keeps of its last run. */
function everyInterval(text: string): Schedule {
  const seconds = Math.floor((parseDuration(text) ?? 0) / 1e9);
  if (seconds < 1) throw new Error('@every takes a duration of a second or more, such as 90s or 1h30m');
  return (after) => (Math.floor(after / SECOND) + seconds) * SECOND;
}

/** Reads cron's notation, in UTC. Throws an error that says what is wrong with it. */
export function parseSchedule(text: string): Schedule {
  if (text.length > MAX_LENGTH) throw new Error(`a schedule has at most ${MAX_LENGTH} characters`);
  const [first = '', ...rest] = text.trim().split(/\s+/);
  if (first === '@every') return everyInterval(rest.join(' '));
  // Croner would take a text with a colon for a date.
  if (text.includes(':')) throw new Error('a schedule has no colon');
  const isMacro = first.startsWith('@') && rest.length === 0;
  const pattern = isMacro
    ? first
    : withEveryField([first, ...rest])
        .map(forCroner)
        .join(' ');
  const cron = new Cron(pattern, { utcOffset: 0 });
  return (after) => cron.nextRun(new Date(after))?.getTime();
}

/** The schedule of a policy. One that cannot be read is refused, and never comes due. */
export function compileSchedule(text: string, policyName: string, place: { refuse(message: string): void }): Schedule {
  try {
    return parseSchedule(text);
  } catch (error) {
    const reason = (error as Error).message.replace(/^CronPattern: /, '');
    const fault = `schedule spec in the ${policyName} is not in proper cron format`;
    place.refuse(`Invalid value: ${JSON.stringify(text.slice(0, MAX_LENGTH))}: ${fault}: ${reason}`);
    return () => undefined;
  }
}
