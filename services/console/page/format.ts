import { WAITING, type Named } from '../src/protocol.ts';

const numbers = new Intl.NumberFormat('en');
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });

export const count = (value = 0): string => numbers.format(value);
export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const plural = (value: number, one: string, many = `${one}s`): string =>
  `${count(value)} ${value === 1 ? one : many}`;
export const timeOfDay = (at: number): string => clock.format(at);
export const pathOf = ({ namespace, name }: Named): string => (namespace ? `${namespace}/${name}` : name);

export function span(ms: number): string {
  if (ms < 1_000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${(ms / 1_000).toFixed(1)} s`;
  return roughSpan(ms);
}

function roughSpan(ms: number): string {
  const seconds = Math.round(ms / 1_000);
  if (seconds < 100) return `${seconds} s`;
  if (seconds < 6_000) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3_600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export const ago = (at: number, now: number): string => (now - at < 1_500 ? 'just now' : `${roughSpan(now - at)} ago`);
export const due = (at: number, now: number): string => (at - now < 1_000 ? 'due now' : `in ${roughSpan(at - now)}`);

/** `Pending.awaitingPolicy` reads "awaiting policy". */
export function substateName(state: string): string {
  if (state === WAITING) return 'in the stream';
  return (state.split('.')[1] ?? '').replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}
