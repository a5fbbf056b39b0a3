import { splitApiVersion } from '@reeve/api';
import type { JsonObject } from '@reeve/json';

/** The fields that identify an item: the first always, the rest where both sides set them. None for a set of scalars. */
export type MergeKeys = readonly string[];

/** Finds how a list merges, by its field's name and its parent's. `undefined` means that a patch replaces it. */
export type MergeKeyFinder = (parent: string, field: string) => MergeKeys | undefined;

const CONTAINER_LISTS = ['containers', 'initContainers', 'ephemeralContainers'];

const OF_METADATA: [string, MergeKeys][] = [
  ['metadata.finalizers', []],
  ['metadata.ownerReferences', ['uid']],
];

/** From the `patchMergeKey` and `listMapKey` markers of the Kubernetes API. A top-level field's parent is its kind. */
const OF_BUILT_IN_KINDS: [string, MergeKeys][] = [
  ...CONTAINER_LISTS.flatMap((list): [string, MergeKeys][] => [
    [`spec.${list}`, ['name']],
    [`${list}.env`, ['name']],
    [`${list}.ports`, ['containerPort', 'protocol']],
    [`${list}.volumeMounts`, ['mountPath']],
    [`${list}.volumeDevices`, ['devicePath']],
  ]),
  ['spec.volumes', ['name']],
  ['spec.imagePullSecrets', ['name']],
  ['spec.schedulingGates', ['name']],
  ['spec.resourceClaims', ['name']],
  ['spec.hostAliases', ['ip']],
  ['spec.topologySpreadConstraints', ['topologyKey', 'whenUnsatisfiable']],
  ['spec.ports', ['port', 'protocol']],
  ['spec.podCIDRs', []],
  ['spec.matchConditions', ['name']],
  ['spec.variables', ['name']],
  ['spec.drivers', ['name']],
  ['status.conditions', ['type']],
  ['status.addresses', ['type']],
  ['status.podIPs', ['ip']],
  ['status.hostIPs', ['ip']],
  ['status.resourceClaimStatuses', ['name']],
  ['ServiceAccount.secrets', ['name']],
  ['MutatingWebhookConfiguration.webhooks', ['name']],
  ['ValidatingWebhookConfiguration.webhooks', ['name']],
  ['webhooks.matchConditions', ['name']],
];

const BUILT_IN_GROUP =
  /^(|apps|batch|policy|autoscaling|(admissionregistration|apiregistration|flowcontrol\.apiserver|storage)\.k8s\.io)$/;

function finderOver(entries: [string, MergeKeys][]): MergeKeyFinder {
  const table = new Map(entries);
  return (parent, field) => table.get(`${parent}.${field}`);
}

const forBuiltInKinds = finderOver([...OF_METADATA, ...OF_BUILT_IN_KINDS]);
const forOtherKinds = finderOver(OF_METADATA);

export function mergeKeysFor({ apiVersion }: JsonObject): MergeKeyFinder {
  const isBuiltIn = typeof apiVersion === 'string' && BUILT_IN_GROUP.test(splitApiVersion(apiVersion).group);
  return isBuiltIn ? forBuiltInKinds : forOtherKinds;
}
