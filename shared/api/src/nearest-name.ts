import { closest, distance } from 'fastest-levenshtein';

const MAX_NAME_LENGTH = 253;

/** The known name for which `name` is likely a slip, if any: one that differs in case, or in a third of its letters. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0 || name.length > MAX_NAME_LENGTH) return undefined;
  const wanted = name.toLowerCase();
  const folded = known.map((candidate) => candidate.toLowerCase());
  const nearest = closest(wanted, folded);
  return distance(wanted, nearest) <= Math.ceil(name.length / 3) ? known[folded.indexOf(nearest)] : undefined;
}
