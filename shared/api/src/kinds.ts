import { splitApiVersion, type KindRef } from './kube-object.ts';

/** `classic` is `kyverno.io`, `cel` is `policies.kyverno.io`, and `native` is Kubernetes' own admission policies. */
export type KindFamily = 'classic' | 'cel' | 'native';

export interface KnownKind extends KindRef {
  group: string;
  /** Those that are served. The first is the one that is stored, and the one in `apiVersion`. */
  versions: readonly string[];
  plural: string;
  shortName?: string;
  namespaced: boolean;
  family: KindFamily;
  role: 'policy' | 'exception' | 'binding' | 'context' | 'request';
}

const GROUPS = { classic: 'kyverno.io', cel: 'policies.kyverno.io', native: 'admissionregistration.k8s.io' };

type Traits = Pick<KnownKind, 'family' | 'role' | 'versions'> & Partial<Pick<KnownKind, 'shortName' | 'namespaced'>>;

function known(kind: string, traits: Traits): KnownKind {
  const group = GROUPS[traits.family];
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  return { kind, plural, group, apiVersion: `${group}/${traits.versions[0]}`, namespaced: false, ...traits };
}

function celPolicy(kind: string, shortName: string): KnownKind[] {
  const traits = { family: 'cel', role: 'policy' } as const;
  return [
    known(kind, { ...traits, shortName, versions: ['v1beta1', 'v1', 'v1alpha1'] }),
    known(`Namespaced${kind}`, {
      ...traits,
      shortName: `n${shortName}`,
      versions: ['v1beta1', 'v1'],
      namespaced: true,
    }),
  ];
}

function nativePolicy(kind: string): KnownKind[] {
  const traits = { family: 'native', versions: ['v1', 'v1beta1', 'v1alpha1'] } as const;
  return [known(kind, { ...traits, role: 'policy' }), known(`${kind}Binding`, { ...traits, role: 'binding' })];
}

const classicPolicy = { family: 'classic', role: 'policy', versions: ['v1', 'v2beta1'] } as const;
const cleanupPolicy = { ...classicPolicy, versions: ['v2', 'v2beta1'] } as const;

/** Every kind that Reeve reads as configuration, or writes as its own. */
export const KINDS: readonly KnownKind[] = [
  known('ClusterPolicy', { ...classicPolicy, shortName: 'cpol' }),
  known('Policy', { ...classicPolicy, shortName: 'pol', namespaced: true }),
  known('UpdateRequest', { family: 'classic', role: 'request', versions: ['v2'], shortName: 'ur', namespaced: true }),
  known('PolicyException', {
    family: 'classic',
    role: 'exception',
    versions: ['v2', 'v2beta1'],
    shortName: 'polex',
    namespaced: true,
  }),
  known('GlobalContextEntry', {
    family: 'classic',
    role: 'context',
    versions: ['v2beta1', 'v2', 'v2alpha1'],
    shortName: 'gctxentry',
  }),
  known('ClusterCleanupPolicy', { ...cleanupPolicy, shortName: 'ccleanpol' }),
  known('CleanupPolicy', { ...cleanupPolicy, shortName: 'cleanpol', namespaced: true }),
  ...celPolicy('ValidatingPolicy', 'vpol'),
  ...celPolicy('MutatingPolicy', 'mpol'),
  ...celPolicy('GeneratingPolicy', 'gpol'),
  ...celPolicy('DeletingPolicy', 'dpol'),
  ...celPolicy('ImageValidatingPolicy', 'ivpol'),
  known('PolicyException', {
    family: 'cel',
    role: 'exception',
    versions: ['v1beta1', 'v1', 'v1alpha1'],
    namespaced: true,
  }),
  ...nativePolicy('ValidatingAdmissionPolicy'),
  ...nativePolicy('MutatingAdmissionPolicy'),
];

/** Finds a kind by its group and name, whatever the version. */
export function findKind({ apiVersion, kind }: KindRef): KnownKind | undefined {
  const { group } = splitApiVersion(apiVersion);
  return KINDS.find((candidate) => candidate.kind === kind && candidate.group === group);
}
