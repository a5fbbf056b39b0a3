import { ownValue } from '@reeve/json';
import { mergeKeysFor, type MergeKeys } from '../../patch/merge-keys.ts';
import type { FieldPath } from '../../rule.ts';
import type { Topology } from './structured-merge.ts';

// From the markers in Kubernetes 1.34's OpenAPI document. As in merge-keys.ts, a field is named with its parent, and
// the parent of a top-level field is the kind.

const BUILT_IN_GROUP = new RegExp(
  String.raw`^(|apps|autoscaling|batch|policy|(admissionregistration|apiextensions|apiregistration|certificates|` +
    String.raw`coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|` +
    String.raw`scheduling|storage)\.k8s\.io)$`,
);

/** Lists that merge here, but not in a strategic merge patch. */
const MORE_LISTS: Record<string, MergeKeys> = {
  'resources.claims': ['name'],
  'spec.validationActions': [],
  'spec.volumeLifecycleModes': [],
  'status.reservedFor': ['uid'],
};

const KEY_DEFAULTS = { protocol: 'TCP' };

const under = (parent: string, fields: string): string[] => fields.split(' ').map((field) => `${parent}.${field}`);

const ATOMIC_OBJECTS = new Set([
  ...under('spec', 'dataSource imagePullSecrets matchConstraints matchResources nodeSelector paramKind paramRef'),
  ...under('spec', 'podSelector scopeSelector selector variables'),
  ...under('valueFrom', 'configMapKeyRef fieldRef fileKeyRef resourceFieldRef secretKeyRef'),
  ...under('csi', 'controllerExpandSecretRef controllerPublishSecretRef nodeExpandSecretRef'),
  ...under('csi', 'nodePublishSecretRef nodeStageSecretRef'),
  ...under('nodeAffinity', 'required requiredDuringSchedulingIgnoredDuringExecution'),
  ...under('webhooks', 'namespaceSelector objectSelector'),
  ...under('Event', 'involvedObject regarding related'),
  ...['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'].map((source) => `${source}.secretRef`),
  'ClusterRoleBinding.roleRef',
  'CSIStorageCapacity.nodeTopology',
  'RoleBinding.roleRef',
  'ServiceAccount.secrets',
  'allocation.nodeSelector',
  'defaultBackend.resource',
  'metadata.ownerReferences',
  'scheduling.nodeSelector',
  'service.port',
  'topologySpreadConstraints.labelSelector',
]);

export const isBuiltInGroup = (group: string): boolean => BUILT_IN_GROUP.test(group);

const builtInKeys = mergeKeysFor({ apiVersion: 'v1' });

/** Also right for the `metadata` of any kind. */
export function builtInTopology(kind: string): Topology {
  const ending = (path: FieldPath): [string, string] => [path.at(-2) ?? kind, path.at(-1) ?? ''];
  return {
    list(path) {
      const keys = builtInKeys(...ending(path)) ?? ownValue(MORE_LISTS, ending(path).join('.'));
      return keys ? { keys, defaults: KEY_DEFAULTS } : 'atomic';
    },
    isAtomicObject: (path) => ATOMIC_OBJECTS.has(ending(path).join('.')),
  };
}
