import type { Json } from '@reeve/json';

/** Why a value does not fit a pattern. Nothing is put into words until `explain` is called. */
export interface Mismatch {
  /**
   * - `differs` and `forbidden` are violations, the latter of a negation anchor.
   * - `unmet`: a conditional or global anchor does not hold, which also silences the anchors beside it.
   * - `skipped`: a whole object or list is left out for that reason.
   */
  kind: 'differs' | 'forbidden' | 'unmet' | 'skipped';
  /** Such as `spec/containers/0/`. It grows at the front as the mismatch is handed outwards. */
  path: string;
  /** Takes the whole path. The words are Kyverno's, since people's tests match on them. */
  explain(path: string): string;
}

export function isSkip({ kind }: Mismatch): boolean {
  return kind === 'unmet' || kind === 'skipped';
}

export function differs(explain: Mismatch['explain']): Mismatch {
  return { kind: 'differs', path: '', explain };
}

export function below(step: string | number, mismatch: Mismatch): Mismatch {
  mismatch.path = `${step}/${mismatch.path}`;
  return mismatch;
}

export function unmet(anchor: 'conditional' | 'global', cause: Mismatch): Mismatch {
  return { kind: 'unmet', path: '', explain: (at) => `${anchor} anchor mismatch: ${cause.explain(at + cause.path)}` };
}

export function skipped(causes: readonly Mismatch[]): Mismatch {
  return { kind: 'skipped', path: '', explain: (at) => causes.map((one) => one.explain(at + one.path)).join('; ') };
}

/** As Go prints a value. */
export function printValue(value: Json | undefined): string {
  if (value === undefined || value === null) return '<nil>';
  if (Array.isArray(value)) return `[${value.map(printValue).join(' ')}]`;
  if (typeof value !== 'object') return String(value);
  const members = Object.keys(value).sort();
  return `map[${members.map((key) => `${key}:${printValue(value[key])}`).join(' ')}]`;
}

/** As Go names the type of a value that is not an object. */
export function printType(value: Json | undefined): string {
  if (value === undefined || value === null) return '<nil>';
  if (typeof value === 'number') return Number.isInteger(value) ? 'int64' : 'float64';
  if (typeof value === 'object') return '[]interface {}';
  return typeof value === 'string' ? 'string' : 'bool';
}
