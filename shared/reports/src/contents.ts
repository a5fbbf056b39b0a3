import { createHash } from 'node:crypto';
import { canonicalJson, jsonEquals } from '@reeve/json';
import { keyOf, type Finding } from './report-result.ts';

export interface Entry {
  finding: Finding;
  /** Milliseconds since the epoch. */
  at: number;
  /** Set on a result that admission or a worker gave: the fingerprint that its rule's match had. Otherwise a scan gave it. */
  heardUnder?: string;
}

/** A report's results, by their keys. */
export type Contents = ReadonlyMap<string, Entry>;

export interface Revision {
  /** Takes the place of all that earlier scans found. */
  scanned?: { findings: readonly Finding[]; at: number };
  /** Results of admission and of the workers, in any order. */
  heard: readonly Required<Entry>[];
  /** Whether a result that the report has is still that of a rule which applies. */
  stays(key: string): boolean;
  /** Whether what scans found of this resource is being kept up to date. */
  isScanCurrent: boolean;
  allowed: readonly Finding['result'][];
}

const WORST_FIRST: readonly Finding['result'][] = ['fail', 'error', 'warn', 'pass', 'skip'];

/** A native policy has a result for each of its bindings, and the report shows the worst. */
function oneForEachKey(findings: readonly Finding[]): Map<string, Finding> {
  const chosen = new Map<string, Finding>();
  for (const finding of findings) {
    const key = keyOf(finding);
    const rival = chosen.get(key);
    if (!rival || WORST_FIRST.indexOf(finding.result) < WORST_FIRST.indexOf(rival.result)) chosen.set(key, finding);
  }
  return chosen;
}

function replaces({ finding, at }: Entry, present: Entry, { isScanCurrent }: Revision): boolean {
  if (present.heardUnder === undefined) return !isScanCurrent;
  // A mutation that has been made has nothing left to change the next time.
  return at >= present.at && !(present.finding.result === 'pass' && finding.message === 'no patches applied');
}

/** A scan has the last word on the rules that it speaks of, and the latest result on the others. */
export function revise(before: Contents, revision: Revision): Contents {
  const { scanned, heard, allowed } = revision;
  const after = new Map(
    [...before].filter(([key, entry]) => (!scanned || entry.heardUnder !== undefined) && revision.stays(key)),
  );
  if (scanned)
    for (const [key, finding] of oneForEachKey(scanned.findings)) after.set(key, { finding, at: scanned.at });
  for (const entry of heard.toSorted((a, b) => a.at - b.at)) {
    const key = keyOf(entry.finding);
    const present = after.get(key);
    if (!present || replaces(entry, present, revision)) after.set(key, entry);
  }
  for (const [key, entry] of after) {
    const earlier = before.get(key);
    if (!allowed.includes(entry.finding.result)) after.delete(key);
    else if (earlier && jsonEquals(earlier.finding, entry.finding)) after.set(key, { ...entry, at: earlier.at });
  }
  return after;
}

/** Times and fingerprints aside. */
export function isSameContents(a: Contents, b: Contents): boolean {
  const isAlsoInB = ([key, { finding, heardUnder }]: [string, Entry]): boolean => {
    const other = b.get(key);
    return (
      !!other && jsonEquals(finding, other.finding) && (heardUnder === undefined) === (other.heardUnder === undefined)
    );
  };
  return a.size === b.size && [...a].every(isAlsoInB);
}

const knownLines = new WeakMap<Finding, string>();

function lineOf(finding: Finding): string {
  const line = knownLines.get(finding) ?? canonicalJson(finding);
  knownLines.set(finding, line);
  return line;
}

/** The same for the same findings in any order, and empty for none. */
export function digestOf(findings: readonly Finding[]): string {
  if (findings.length === 0) return '';
  const lines = [...oneForEachKey(findings).values()].map(lineOf).sort();
  return createHash('sha256').update(lines.join('\n')).digest('base64url').slice(0, 22);
}
