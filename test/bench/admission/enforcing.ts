import { randomUUID } from 'node:crypto';
import { refOf, type KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import * as z from 'zod';
import { namespace } from '../../harness/objects.ts';
import { inParallel, until } from '../../harness/until.ts';
import { pod } from '../pod-security.ts';
import type { Target } from '../target.ts';
import type { Review, Webhook } from './review-load.ts';

const NAMESPACE = 'bench';
const PODS = { group: '', version: 'v1' };
const PATIENCE_MS = 600_000;

const webhooksSchema = z.array(
  z.object({
    rules: z.array(z.object({ resources: z.array(z.string()) })).default([]),
    clientConfig: z.object({
      caBundle: z.string(),
      service: z.object({ namespace: z.string(), name: z.string(), path: z.string() }),
    }),
  }),
);

export function enforced(policy: KubeObject): KubeObject {
  const switched = JSON.stringify(policy.spec).replace(
    /"audit"/gi,
    policy.kind === 'ClusterPolicy' ? '"Enforce"' : '"Deny"',
  );
  return { ...policy, spec: JSON.parse(switched) };
}

/** Ten creations of a Pod, one of them privileged, as the API server would send them. No policy may be in force yet. */
export async function podReviews({ kube }: Target): Promise<Review[]> {
  await kube.apply(namespace(NAMESPACE), 'bench');
  const path = `/api/v1/namespaces/${NAMESPACE}/pods?dryRun=All`;
  const review = async (name: string, privileged: boolean): Promise<Review> => {
    const object = await until('a Pod', () =>
      kube.send({ method: 'POST', path, body: pod(NAMESPACE, name, privileged) }),
    );
    const about = { kind: { ...PODS, kind: 'Pod' }, resource: { ...PODS, resource: 'pods' } };
    const request = {
      uid: randomUUID(),
      ...about,
      requestKind: about.kind,
      requestResource: about.resource,
      name,
      namespace: NAMESPACE,
      operation: 'CREATE',
      userInfo: { username: 'dev', groups: ['system:authenticated'] },
      object,
      oldObject: null,
      dryRun: false,
      options: { apiVersion: 'meta.k8s.io/v1', kind: 'CreateOptions' },
    };
    const body = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
    return { body: Buffer.from(body), allowed: !privileged };
  };
  return Promise.all(Array.from({ length: 10 }, (_, index) => review(`web-${index}`, index === 0)));
}

function isReady(status: JsonObject = {}): boolean {
  const { conditions = [] } = (status.conditionStatus ?? status) as { conditions?: JsonObject[] };
  return conditions.some(
    (each) => ['Ready', 'WebhookConfigured'].includes(String(each.type)) && each.status === 'True',
  );
}

/** Keeps the policies in force for as long as `meanwhile` runs. */
export async function withPolicies<T>(
  { kube }: Target,
  policies: KubeObject[],
  meanwhile: () => Promise<T>,
): Promise<T> {
  await inParallel(policies.length, 8, (index) => kube.create(policies[index]!));
  try {
    for (const policy of policies) {
      const ready = async () => isReady((await kube.get(refOf(policy)))?.status as JsonObject);
      await until(`${policy.metadata.name} to be Ready`, ready, PATIENCE_MS);
    }
    return await meanwhile();
  } finally {
    await inParallel(policies.length, 8, (index) => kube.delete(policies[index]!));
  }
}

/** The one validating webhook that is registered for Pods. */
export async function podWebhook({ kube, file }: Target): Promise<Webhook> {
  const kind = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' };
  const { caBundle, service } = await until('one webhook for Pods', async () => {
    const all = (await kube.list(kind)).flatMap(({ webhooks = [] }) => webhooksSchema.parse(webhooks));
    const found = all.filter(({ rules }) => rules.some(({ resources }) => resources.includes('pods')));
    return found.length === 1 ? found[0]!.clientConfig : undefined;
  });
  const { pid, webhook } = file.processes.find(({ name }) => name === 'admission')!;
  const ca = Buffer.from(caBundle, 'base64').toString();
  return { url: webhook + service.path, ca, servername: `${service.name}.${service.namespace}.svc`, pid };
}
