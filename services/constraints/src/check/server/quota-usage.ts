import { kindKey, type KubeObject } from '@reeve/api';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import type { ApiResource } from '@reeve/kube';
import type { Quantity } from '@reeve/units';
import { containersOf, listAt, numberAt, objectAt, objectsAt, textAt } from '../fields.ts';
import { isPod } from '../workload.ts';
import { amountsAt, countOf, podAmounts, sumOf, type Amounts } from './amounts.ts';

type Entry = [string, Quantity];

/** These can also be limited by their bare plural. */
const COUNTED_BY_NAME = new Set(
  'pods services configmaps secrets persistentvolumeclaims replicationcontrollers resourcequotas'.split(' '),
);
const COMPUTE = ['cpu', 'memory'];
const isStandard = (name: string): boolean => [...COMPUTE, 'ephemeral-storage'].includes(name);

function podEntries(spec: JsonObject): Entry[] {
  const requests = [...sumOf([podAmounts(spec, 'requests'), amountsAt(spec, 'overhead')])];
  const limits = [...podAmounts(spec, 'limits')].filter(([name]) => isStandard(name));
  return [
    ...requests.filter(([name]) => isStandard(name) || name.startsWith('hugepages-')),
    ...requests.map(([name, amount]): Entry => [`requests.${name}`, amount]),
    ...limits.map(([name, amount]): Entry => [`limits.${name}`, amount]),
  ];
}

function serviceEntries(spec: JsonObject): Entry[] {
  if (spec.type !== 'NodePort' && spec.type !== 'LoadBalancer') return [];
  const ports = objectsAt(spec, 'ports').filter(
    ({ nodePort }) => nodePort || spec.allocateLoadBalancerNodePorts !== false,
  );
  return [
    ['services.nodeports', countOf(ports.length)],
    ['services.loadbalancers', countOf(spec.type === 'LoadBalancer' ? 1 : 0)],
  ];
}

function claimEntries(spec: JsonObject): Entry[] {
  const storage = amountsAt(spec, 'resources', 'requests').get('storage') ?? countOf(0);
  const storageClass = textAt(spec, 'storageClassName');
  const prefix = `${storageClass}.storageclass.storage.k8s.io/`;
  const ofClass: Entry[] = [
    [`${prefix}requests.storage`, storage],
    [`${prefix}persistentvolumeclaims`, countOf(1)],
  ];
  return [['requests.storage', storage], ...(storageClass ? ofClass : [])];
}

const BY_KIND = new Map([
  ['Pod', podEntries],
  ['Service', serviceEntries],
  ['PersistentVolumeClaim', claimEntries],
]);

/** What one object takes of a quota, under every name that a quota can give it. */
export function usageOf(object: KubeObject, { group, plural }: Pick<ApiResource, 'group' | 'plural'>): Amounts {
  const names = group
    ? [`count/${plural}.${group}`]
    : [`count/${plural}`, ...(COUNTED_BY_NAME.has(plural) ? [plural] : [])];
  return new Map([
    ...names.map((name): Entry => [name, countOf(1)]),
    ...(BY_KIND.get(kindKey(object))?.(objectAt(object, 'spec')) ?? []),
  ]);
}

const isBestEffort = (spec: JsonObject): boolean =>
  (['requests', 'limits'] as const).every((which) =>
    COMPUTE.every((name) => !podAmounts(spec, which).get(name)?.digits),
  );

function crossesNamespaces(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some(crossesNamespaces);
  return (
    isJsonObject(value) &&
    Boolean(value.namespaces ?? value.namespaceSelector ?? Object.values(value).some(crossesNamespaces))
  );
}

function meetsScope(object: KubeObject, requirement: JsonObject): boolean {
  const spec = objectAt(object, 'spec');
  const { scopeName, operator = 'Exists' } = requirement;
  const selects = (name: string): boolean => {
    const isFound = name !== '' && (!textAt(operator).endsWith('In') || listAt(requirement, 'values').includes(name));
    return isFound === (operator === 'In' || operator === 'Exists');
  };
  if (scopeName === 'VolumeAttributesClass')
    return kindKey(object) === 'PersistentVolumeClaim' && selects(textAt(spec, 'volumeAttributesClassName'));
  if (!isPod(object)) return false;
  if (scopeName === 'PriorityClass') return selects(textAt(spec, 'priorityClassName'));
  if (scopeName === 'CrossNamespacePodAffinity') return crossesNamespaces(spec.affinity);
  const scope = textAt(scopeName);
  const holds = scope.endsWith('BestEffort')
    ? isBestEffort(spec)
    : numberAt(spec, 'activeDeadlineSeconds') !== undefined;
  return holds !== scope.startsWith('Not');
}

export function isInScope(object: KubeObject, quota: KubeObject): boolean {
  const requirements = [
    ...listAt(quota, 'spec', 'scopes').map((scopeName) => ({ scopeName })),
    ...objectsAt(quota, 'spec', 'scopeSelector', 'matchExpressions'),
  ];
  return requirements.every((requirement) => meetsScope(object, requirement));
}

/** A quota on CPU or memory refuses a Pod with a container that does not say how much it takes. */
export function unspecifiedIn(pod: KubeObject, limited: Iterable<string>): { resource: string; path: string }[] {
  if (!isPod(pod) || Object.keys(objectAt(pod, 'spec', 'resources')).length > 0) return [];
  return [...limited].flatMap((resource) => {
    const [, which = 'requests', name] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(resource) ?? [];
    if (!name) return [];
    return containersOf(pod.spec)
      .filter(({ container }) => !amountsAt(container, 'resources', which).has(name))
      .map(({ path }) => ({ resource, path: `${path}/resources/${which}/${name}` }));
  });
}
