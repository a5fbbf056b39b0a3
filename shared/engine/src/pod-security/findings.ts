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

export function examine(pod: Pod, controls: readonly Control[]): Finding[] {
  const findings: Finding[] = [];
  let violations: Violation[] = [];
  for (const control of controls) {
    let blamed: Finding['blamed'] | undefined;
    for (const search of control.searches) {
      search(pod, violations);
      if (violations.length === 0) continue;
      if (control.listsImages && !blamed?.length) {
        blamed = violations.map(({ container }) => container).filter((container) => container !== undefined);
      }
      if (control.stopsEarly) break;
    }
    if (violations.length === 0) continue;
    const reason = typeof control.reason === 'string' ? control.reason : control.reason(violations);
    findings.push({ control, reason, violations, blamed: blamed ?? [] });
    violations = [];
  }
  return findings;
}
