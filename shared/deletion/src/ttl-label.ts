import type { LabelSelector, ObjectMeta } from '@reeve/api';
import type { Propagation } from '@reeve/kube';
import { parseDuration } from '@reeve/units';

export const TTL_LABEL = 'cleanup.kyverno.io/ttl';
export const TTL_SELECTOR: LabelSelector = { matchExpressions: [{ key: TTL_LABEL, operator: 'Exists' }] };
/** The label is honoured on a kind for which the controller has all of these, in every namespace. */
export const TTL_VERBS = ['delete', 'list', 'watch'];

const PROPAGATION_ANNOTATION = 'cleanup.kyverno.io/propagation-policy';
const PROPAGATIONS = ['Foreground', 'Background', 'Orphan'] as const;

const HOUR = 3_600_000;
const UNITS: [spelling: RegExp, ms: number][] = [
  [/^(ns$|nano)/, 1e-6],
  [/^(us$|micro)/, 1e-3],
  [/^(ms$|milli)/, 1],
  [/^(s$|sec)/, 1_000],
  [/^(m$|min)/, 60_000],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24 * HOUR],
  [/^(wk?$|week)/, 168 * HOUR],
];

/** Go's notation, or whole numbers with units up to weeks, which may be spelled out. NaN for anything else. */
function durationMs(text: string): number {
  const nanoseconds = parseDuration(text);
  if (nanoseconds !== undefined) return nanoseconds / 1e6;
  if (!/^(\d+[a-z]+)+$/i.test(text)) return NaN;
  return [...text.toLowerCase().matchAll(/(\d+)([a-z]+)/g)]
    .map(([, amount, unit = '']) => Number(amount) * (UNITS.find(([spelling]) => spelling.test(unit))?.[1] ?? NaN))
    .reduce((sum, term) => sum + term);
}

/** A label cannot hold a colon, so a time is written `2030-01-31T235900Z`. NaN for anything else. */
function dateMs(text: string): number {
  const [, day, hour = '00', minute = '00', second = '00', fraction = ''] =
    /^(\d{4}-\d\d-\d\d)(?:T(\d\d)(\d\d)(\d\d)(\.\d+)?Z)?$/.exec(text) ?? [];
  if (!day) return NaN;
  const date = new Date(`${day}T${hour}:${minute}:${second}${fraction}Z`);
  // JavaScript reads 30 February as a day in March.
  return date.toJSON()?.startsWith(day) ? date.getTime() : NaN;
}

/** When the object is to go, in milliseconds since the epoch. `undefined` without a label that can be read. */
export function expiryOf({ labels, creationTimestamp = '' }: ObjectMeta): number | undefined {
  const text = labels?.[TTL_LABEL] ?? '';
  return [Date.parse(creationTimestamp) + durationMs(text), dateMs(text)].find((time) => !Number.isNaN(time));
}

export function propagationOf({ annotations }: ObjectMeta): Propagation | undefined {
  return PROPAGATIONS.find((each) => each === annotations?.[PROPAGATION_ANNOTATION]);
}

/** What is wrong with an object's label, or with the annotation that goes with it. */
export function ttlProblem(metadata: ObjectMeta): string | undefined {
  const text = metadata.labels?.[TTL_LABEL];
  if (text === undefined) return undefined;
  if (Number.isNaN(durationMs(text)) && Number.isNaN(dateMs(text))) {
    const forms = 'a duration such as 30m or 2d, or a date such as 2030-01-31 or 2030-01-31T235900Z';
    return `${TTL_LABEL} label value cannot be parsed as any recognizable format (${JSON.stringify(text)} is not ${forms})`;
  }
  if (/\dM(\d|$)/.test(text))
    return `${TTL_LABEL}: the M of ${text} counts minutes, not months: write m for minutes, or 30d for a month`;
  if (!metadata.annotations?.[PROPAGATION_ANNOTATION] || propagationOf(metadata)) return undefined;
  return `${PROPAGATION_ANNOTATION} has no effect unless it is one of ${PROPAGATIONS.join(', ')}`;
}
