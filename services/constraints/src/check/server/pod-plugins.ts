import type { KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import { containersOf, listAt, madeAt, objectsAt, textAt } from '../fields.ts';
import type { Finding } from '../finding.ts';

const TOKEN_VOLUME = 'kube-api-access-check';
const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
const NODE_TROUBLES = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];

const tokenVolume = (): JsonObject => ({
  name: TOKEN_VOLUME,
  projected: {
    defaultMode: 0o644,
    sources: [
      { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
      { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
      {
        downwardAPI: {
          items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }],
        },
      },
    ],
  },
});

export const accountOf = (pod: KubeObject): string => textAt(pod, 'spec', 'serviceAccountName') || 'default';

function addServiceAccount(spec: JsonObject, name: string, account: KubeObject | undefined): void {
  spec.serviceAccount = spec.serviceAccountName = name;
  spec.imagePullSecrets ??= account?.imagePullSecrets;
  if ((spec.automountServiceAccountToken ?? account?.automountServiceAccountToken) === false) return;
  const lacking = containersOf(spec).filter(
    ({ container }) => !objectsAt(container, 'volumeMounts').some(({ mountPath }) => mountPath === TOKEN_PATH),
  );
  const mount = { name: TOKEN_VOLUME, readOnly: true, mountPath: TOKEN_PATH };
  for (const { container } of lacking) container.volumeMounts = [...listAt(container, 'volumeMounts'), { ...mount }];
  if (lacking.length > 0 && !objectsAt(spec, 'volumes').some((volume) => volume.name === TOKEN_VOLUME))
    spec.volumes = [...listAt(spec, 'volumes'), tokenVolume()];
}

function addTolerations(spec: JsonObject): void {
  const given = objectsAt(spec, 'tolerations');
  const added = NODE_TROUBLES.filter(
    (trouble) => !given.some(({ key = trouble, effect = 'NoExecute' }) => key === trouble && effect === 'NoExecute'),
  ).map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }));
  spec.tolerations = [...given, ...added];
}

function addPriority(spec: JsonObject, classes: readonly KubeObject[]): Finding[] {
  const name = textAt(spec, 'priorityClassName');
  const chosen = classes.find((each) => (name ? each.metadata.name === name : each.globalDefault));
  spec.priorityClassName = chosen?.metadata.name ?? spec.priorityClassName;
  spec.priority = chosen?.value ?? 0;
  spec.preemptionPolicy = chosen?.preemptionPolicy ?? 'PreemptLowerPriority';
  if (chosen || !name) return [];
  return [{ outcome: 'deny', summary: 'There is no PriorityClass of this name.', path: '/spec/priorityClassName' }];
}

/** Changes a Pod as the API server's ServiceAccount, Priority and DefaultTolerationSeconds plugins do. */
export function runPodPlugins(pod: KubeObject, account: KubeObject | undefined, classes: KubeObject[]): Finding[] {
  const spec = madeAt(pod, 'spec');
  addServiceAccount(spec, accountOf(pod), account);
  addTolerations(spec);
  return addPriority(spec, classes);
}
