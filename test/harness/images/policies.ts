import type { KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';

export const NO_LOG = { rekor: { url: 'https://log.example', ignoreTlog: true } };

export const keyEntry = ({ publicKey }) => ({ keys: { publicKeys: publicKey, ...NO_LOG } });

export const celKey = (name: string, { publicKey }) => ({
  name,
  cosign: { key: { data: publicKey }, ctlog: { insecureIgnoreTlog: true } },
});

export const signedBy = (...entries) => ({ attestors: [{ entries }] });

/** Enforced on the Pods of the namespace that has its name. */
export function verifyImagesPolicy(name: string, entry: JsonObject, spec: JsonObject = {}): KubeObject {
  const match = { any: [{ resources: { kinds: ['Pod'], namespaces: [name] } }] };
  const rules = [
    { name: 'signed', match, verifyImages: [{ imageReferences: ['*'], failureAction: 'Enforce', ...entry }] },
  ];
  return { apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', metadata: { name }, spec: { rules, ...spec } };
}

/** The same as an ImageValidatingPolicy, which wants every image signed by one of the attestors. */
export function imageValidatingPolicy(name: string, attestors, spec: JsonObject = {}): KubeObject {
  const matchConstraints = {
    resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE', 'UPDATE'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
  };
  const list = attestors.map((each) => `attestors.${each.name}`).join(', ');
  const expression = `(images.containers + images.initContainers + images.ephemeralContainers).all(image, verifyImageSignatures(image, [${list}]) > 0)`;
  const validations = [{ expression, message: 'not signed' }];
  return {
    apiVersion: 'policies.kyverno.io/v1',
    kind: 'ImageValidatingPolicy',
    metadata: { name },
    spec: { matchConstraints, attestors, validations, ...spec },
  };
}

export function podOf(namespace: string, image: string, spec: JsonObject = {}): KubeObject {
  const containers = [{ name: 'app', image }];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, generateName: 'app-' },
    spec: { containers, ...spec },
  };
}
