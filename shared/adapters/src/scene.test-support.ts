import { refOf } from '@reeve/api';
import { defaultConfigMap, parseConfiguration } from '@reeve/configuration';
import { ConstraintIndex } from '@reeve/constraints';
import { installNames } from '@reeve/install';
import { toStoredPolicy } from '@reeve/policies';
import { planReadings, recordsOf } from './index.ts';

export function resource(apiVersion, kind, plural, { namespaced = true, subresources = [] } = {}) {
  const [version, group = ''] = apiVersion.split('/').reverse();
  return { apiVersion, group, version, kind, plural, namespaced, subresources, verbs: ['list', 'watch'] };
}

const CLUSTER = { namespaced: false };
const REGISTRATION = 'admissionregistration.k8s.io/v1';

export const SERVED = [
  resource('v1', 'Pod', 'pods', { subresources: ['exec'] }),
  resource('v1', 'Service', 'services'),
  resource('v1', 'Namespace', 'namespaces', CLUSTER),
  resource('v1', 'ResourceQuota', 'resourcequotas'),
  resource('v1', 'LimitRange', 'limitranges'),
  resource('apps/v1', 'Deployment', 'deployments'),
  resource('storage.k8s.io/v1', 'StorageClass', 'storageclasses', CLUSTER),
  resource('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies'),
  resource('networking.k8s.io/v1', 'Ingress', 'ingresses'),
  resource(REGISTRATION, 'ValidatingWebhookConfiguration', 'validatingwebhookconfigurations', CLUSTER),
  resource(REGISTRATION, 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies', CLUSTER),
  resource('kyverno.io/v1', 'ClusterPolicy', 'clusterpolicies', CLUSTER),
  resource('kyverno.io/v1', 'Policy', 'policies'),
  resource('policies.kyverno.io/v1', 'ValidatingPolicy', 'validatingpolicies', CLUSTER),
  resource('cilium.io/v2', 'CiliumNetworkPolicy', 'ciliumnetworkpolicies'),
  resource('cilium.io/v2', 'CiliumClusterwideNetworkPolicy', 'ciliumclusterwidenetworkpolicies', CLUSTER),
  resource('constraints.gatekeeper.sh/v1beta1', 'NeedsOwner', 'needsowner', CLUSTER),
  resource('security.istio.io/v1', 'AuthorizationPolicy', 'authorizationpolicies'),
  resource('security.istio.io/v1', 'PeerAuthentication', 'peerauthentications'),
  resource('networking.istio.io/v1', 'Sidecar', 'sidecars'),
  resource('example.com/v1', 'FencePolicy', 'fencepolicies', CLUSTER),
];

export const NO_CLUES = { profiles: [], annotated: new Set(), groups: [], hints: [] };
const NAMESPACES = { shop: { tier: 'gold' }, 'shop-test': {}, bank: {}, 'kube-system': {}, 'istio-system': {} };

/** Reads one object, and tells where its records apply. */
export function read(kind, { metadata, ...body }, { bindings = [], profiles = [] } = {}) {
  const reading = [...planReadings(SERVED, { ...NO_CLUES, profiles }).values()].find(
    (each) => each.resource.kind === kind,
  );
  const object = {
    apiVersion: reading.resource.apiVersion,
    kind,
    metadata: { name: 'it', uid: 'uid', ...metadata },
    ...body,
  };
  const names = installNames({ installName: 'reeve' });
  const records = recordsOf(object, reading, {
    names,
    istioRootNamespace: 'istio-system',
    served: () => SERVED,
    configuration: () => parseConfiguration(defaultConfigMap(names).data),
    storedPolicy: () => toStoredPolicy(object),
    bindingsOf: () => bindings,
  });
  const index = new ConstraintIndex();
  for (const [name, labels] of Object.entries(NAMESPACES))
    index.setNamespace(name, { ...labels, 'kubernetes.io/metadata.name': name });
  index.replace(refOf(object), records);
  return {
    records,
    index,
    places: records.length > 0 ? index.namespacesOf(records[0]) : [],
    /** For a Deployment in `shop`. */
    selects: (podLabels, more = {}) => {
      const workload = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', labels: {}, podLabels, ...more };
      return index.inNamespace('shop', { workload }).length > 0;
    },
  };
}
