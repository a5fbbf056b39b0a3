import type { KubeObject, ObjectRef } from '@reeve/api';

type Texts = Record<string, string>;

export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const SECRET = { apiVersion: 'v1', kind: 'Secret' };
export const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };

export const base64 = (text: string): string => Buffer.from(text).toString('base64');

export const configMapRef = (namespace: string, name: string): ObjectRef => ({ ...CONFIG_MAP, namespace, name });
export const secretRef = (namespace: string, name: string): ObjectRef => ({ ...SECRET, namespace, name });

export function namespace(name: string, labels?: Texts): KubeObject {
  return { ...NAMESPACE, metadata: { name, labels } };
}

export function configMap(namespace: string, name: string, data?: Texts, labels?: Texts): KubeObject {
  return { ...CONFIG_MAP, metadata: { namespace, name, labels }, data };
}

export function secret(namespace: string, name: string, stringData: Texts, labels?: Texts): KubeObject {
  return { ...SECRET, metadata: { namespace, name, labels }, stringData };
}

/** A ConfigMap that the policy called `policy` matches, in the namespace of the same name. */
export function trigger(policy: string, name: string, value = 'first'): KubeObject {
  return configMap(policy, name, { value }, { trigger: policy });
}

/** `PREFIX-0` to `PREFIX-(count - 1)`. */
export function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
}
