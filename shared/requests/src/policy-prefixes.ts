import type { PolicyKind } from '@reeve/engine';

/** How each kind's policies begin their keys. Stored subjects depend on these, so they must never change. */
export const POLICY_PREFIXES = {
  ClusterPolicy: 'kpol',
  Policy: 'kpol',
  GeneratingPolicy: 'gpol',
  NamespacedGeneratingPolicy: 'ngpol',
  MutatingPolicy: 'mpol',
  NamespacedMutatingPolicy: 'nmpol',
  ValidatingPolicy: 'vpol',
  NamespacedValidatingPolicy: 'nvpol',
  ImageValidatingPolicy: 'ivpol',
  NamespacedImageValidatingPolicy: 'nivpol',
  ClusterCleanupPolicy: 'ccleanpol',
  CleanupPolicy: 'cleanpol',
  DeletingPolicy: 'dpol',
  NamespacedDeletingPolicy: 'ndpol',
  ValidatingAdmissionPolicy: 'vap',
  MutatingAdmissionPolicy: 'map',
} as const satisfies Record<PolicyKind, string>;

export const PREFIXED_KINDS = Object.keys(POLICY_PREFIXES) as PolicyKind[];

/** `undefined` when no kind has this prefix and scope. */
export function kindOfPrefix(prefix: string, namespaced: boolean): PolicyKind | undefined {
  const isNamespaced = (kind: PolicyKind): boolean => /^(Cleanup)?Policy$/.test(kind) || kind.startsWith('Namespaced');
  return PREFIXED_KINDS.find((kind) => POLICY_PREFIXES[kind] === prefix && isNamespaced(kind) === namespaced);
}
