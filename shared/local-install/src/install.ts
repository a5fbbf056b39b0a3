import { CLUSTER_POLICY_REPORT, customResourceDefinitions, POLICY_REPORT, refOf, type KubeObject } from '@reeve/api';
import { defaultConfigMap } from '@reeve/configuration';
import { rbacObjects, webhookOwner, type InstallNames } from '@reeve/install';
import { isJsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import { EXCEPTION_KINDS, POLICY_KINDS } from '@reeve/policies';
import { messageOf, pause } from '@reeve/runtime';
import * as z from 'zod';

export const FIELD_MANAGER = 'reeve-dev';
const PATIENCE_MS = 60_000;
const TOKEN_SECONDS = 365 * 24 * 3_600;

/** Polls until `check` holds. An error counts as "not yet", and the last one is reported if time runs out. */
export async function waitUntil(what: string, check: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
  let problem = '';
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await pause(100, signal)) {
    signal.throwIfAborted();
    if (await check().catch((error: unknown) => void (problem = `: ${messageOf(error)}`))) return;
  }
  throw new Error(`gave up waiting for ${what}${problem}`);
}

export async function isAllowed(
  kube: KubeClient,
  user: string,
  resourceAttributes: { group: string; resource: string; verb: string },
): Promise<boolean> {
  const body = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    metadata: {},
    spec: { user, resourceAttributes },
  };
  const { status } = await kube.create(body);
  return isJsonObject(status) && status.allowed === true;
}

/** With no kube-proxy, the API server reaches the webhooks through the stack's proxy, which knows them by this name. */
export const webhookHost = ({ service }: { service: string }): string => `${service}.localhost`;

export function webhookService(namespace: string, site: { service: string }): KubeObject {
  const spec = { type: 'ExternalName', externalName: webhookHost(site), ports: [{ name: 'https', port: 443 }] };
  return { apiVersion: 'v1', kind: 'Service', metadata: { namespace, name: site.service }, spec };
}

/** Installs what a chart would: the namespace, the ConfigMap, the CRDs, RBAC and the webhooks' Service. Resolves once they are in effect. */
export async function install(kube: KubeClient, names: InstallNames, signal: AbortSignal): Promise<void> {
  const { namespace } = names;
  const service = webhookService(namespace, names);
  await kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, FIELD_MANAGER);
  // What the user has made of it outlasts a restart.
  const configMap = defaultConfigMap(names);
  await kube.getOrCreate(refOf(configMap), () => configMap);
  await Promise.all(
    [...customResourceDefinitions(), ...rbacObjects(names), webhookOwner(names), service].map((object) =>
      kube.apply(object, FIELD_MANAGER),
    ),
  );

  for (const { apiVersion, kind } of [...POLICY_KINDS, ...EXCEPTION_KINDS, POLICY_REPORT, CLUSTER_POLICY_REPORT]) {
    await waitUntil(`the ${kind} CRD`, () => kube.list({ apiVersion, kind }), signal);
  }
  const aggregated = [
    { group: 'kyverno.io', resource: 'policyexceptions', verb: 'watch' },
    { group: '', resource: 'namespaces', verb: 'get' },
  ];
  for (const account of Object.values(names.serviceAccounts)) {
    for (const access of aggregated) {
      await waitUntil(
        'role aggregation',
        () => isAllowed(kube, `system:serviceaccount:${namespace}:${account}`, access),
        signal,
      );
    }
  }
}

/** Lets a user see and retry every request in the console, and nothing else. */
export async function admitToConsole(kube: KubeClient, names: InstallNames, user: string): Promise<void> {
  const apiGroup = 'rbac.authorization.k8s.io';
  const name = names.console.operatorRole;
  const binding = {
    apiVersion: `${apiGroup}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name: `${name}:${user}` },
    roleRef: { apiGroup, kind: 'ClusterRole', name },
    subjects: [{ apiGroup, kind: 'User', name: user }],
  };
  await kube.apply(binding, FIELD_MANAGER);
}

export async function tokenFor(kube: KubeClient, namespace: string, account: string): Promise<string> {
  const body = {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    spec: { expirationSeconds: TOKEN_SECONDS },
  };
  const answer = await kube.send({
    method: 'POST',
    path: `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`,
    body,
  });
  return z.object({ status: z.object({ token: z.string() }) }).parse(answer).status.token;
}
