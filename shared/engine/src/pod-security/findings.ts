import type { Control } from './control.ts';
import type { Holder, Pod } from './pod.ts';
import type { Violation } from './searches.ts';

/** A control that a Pod fails. */
export interface Finding {
  control: Control;
  reason: string;
  violations: readonly Violation[];
  /** The containers whose images a report lists. */
  blamed: readonly NonNullable<Holder['container']>[];
}

export function examine(pod: Pod, control: Control): Finding | undefined {
  const violations: Violation[] = [];
  let blamed: Finding['blamed'] | undefined;
  for (const search of control.searches) {
    search(pod, violations);
    if (violations.length === 0) continue;
    if (control.listsImages && !blamed?.length) blamed = violations.flatMap(({ container }) => container ?? []);
    if (control.stopsEarly) break;
  }
  if (violations.length === 0) return undefined;
  const reason = typeof control.reason === 'string' ? control.reason : control.reason(violations);
  return { control, reason, violations, blamed: blamed ?? [] };
}
