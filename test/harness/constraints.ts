import type { KubeObject } from '@reeve/api';
import type { ConstraintRecord } from '@reeve/constraints';
import type { JsonObject } from '@reeve/json';
import type { StackFile } from '@reeve/local-stack';

export type ApiAccess = { file: StackFile };

/** The address of each replica's API. */
export const constraintApis = ({ file }: ApiAccess): string[] => file.processes.flatMap(({ api }) => api ?? []);

/** A GET of the first replica, as the admin unless a token is given. */
export function getFromConstraints(stack: ApiAccess, path: string, token = stack.file.apiServer.token) {
  return fetch(constraintApis(stack)[0] + path, { headers: { authorization: `Bearer ${token}` } });
}

export async function constraintsIn(stack: ApiAccess, namespace: string, token?: string): Promise<ConstraintRecord[]> {
  const answer = await getFromConstraints(stack, `/api/v1/constraints?namespace=${namespace}`, token);
  if (!answer.ok) throw new Error(`${answer.status}: ${await answer.text()}`);
  return ((await answer.json()) as { constraints: ConstraintRecord[] }).constraints;
}

export function networkPolicy(namespace: string, name: string, spec: JsonObject = {}): KubeObject {
  const metadata = { namespace, name };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec: { podSelector: {}, ...spec } };
}

/** It has no replicas. Its Pods would have the label `app=NAME`. */
export function idleDeployment(namespace: string, name: string): KubeObject {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'example.com/app:1' }] } };
  const spec = { replicas: 0, selector: { matchLabels: labels }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace, name }, spec };
}

/** A CRD that takes any fields, served as `v2`. */
export function definition(
  group: string,
  kind: string,
  plural: string,
  annotations?: Record<string, string>,
): KubeObject {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v2', served: true, storage: true, schema }],
    },
  };
}
