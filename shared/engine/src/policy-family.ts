import type { KindFamily } from '@reeve/api';
import type { PolicyRef } from './compiled-policy.ts';

export function isClassic({ kind }: PolicyRef): boolean {
  return kind === 'ClusterPolicy' || kind === 'Policy';
}

export function familyOf(ref: PolicyRef): KindFamily {
  if (isClassic(ref)) return 'classic';
  return ref.kind.endsWith('AdmissionPolicy') ? 'native' : 'cel';
}
