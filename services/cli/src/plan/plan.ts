import { objectKey } from '@reeve/api';
import type { Change, PolicyEdit, Remark } from '@reeve/background';
import type { PolicyRef } from '@reeve/engine';
import { isNewVersion } from '@reeve/policies';
import type { Violation } from './foresight.ts';
import { showChange, type ShownChange } from './shown-change.ts';

/** What `-o json` prints. */
export interface Plan {
  policies: (PolicyRef & { action: 'create' | 'edit' | 'keep' | 'delete' })[];
  changes: ShownChange[];
  violations: Violation[];
  errors: Omit<Remark, 'level'>[];
  notes: Omit<Remark, 'level'>[];
  summary: Record<ShownChange['action'] | 'violations' | 'errors', number>;
}

export interface Foreseen {
  changes: Change[];
  violations: Violation[];
  remarks: Remark[];
}

function actionOf({ stored, next }: PolicyEdit): Plan['policies'][number]['action'] {
  if (!stored || !next) return next ? 'create' : 'delete';
  return isNewVersion(next, stored) ? 'edit' : 'keep';
}

export function planOf(edits: PolicyEdit[], { changes: made, violations, remarks }: Foreseen): Plan {
  const changes = made.toSorted((a, b) => (objectKey(a.ref) < objectKey(b.ref) ? -1 : 1)).map(showChange);
  const ofLevel = (wanted: Remark['level']): Plan['notes'] =>
    remarks.flatMap(({ level, ...remark }) => (level === wanted ? remark : []));
  const count = (wanted: ShownChange['action']): number => changes.filter(({ action }) => action === wanted).length;
  const errors = ofLevel('error');
  return {
    policies: edits.map((edit) => ({ ...edit.ref, action: actionOf(edit) })),
    changes,
    violations,
    errors,
    notes: ofLevel('note'),
    summary: {
      create: count('create'),
      change: count('change'),
      delete: count('delete'),
      violations: violations.length,
      errors: errors.length,
    },
  };
}
