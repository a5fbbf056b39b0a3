import type { KubeClient } from '@reeve/kube';
import * as z from 'zod';
import type { PodPort } from './port-forward.ts';

const serviceSchema = z.object({
  selector: z.record(z.string(), z.string()).optional(),
  ports: z.array(z.object({ port: z.int(), targetPort: z.union([z.int(), z.string()]) })).default([]),
});

const podSchema = z.object({
  metadata: z.object({ name: z.string(), deletionTimestamp: z.string().optional() }),
  spec: z.object({
    containers: z.array(
      z.object({ ports: z.array(z.object({ name: z.string().optional(), containerPort: z.int() })).default([]) }),
    ),
  }),
  status: z.object({ conditions: z.array(z.object({ type: z.string(), status: z.string() })).default([]) }),
});

export class NoReadyPodError extends Error {}

/** Where a Service's port leads: a port of one of its ready Pods. */
export async function findReadyPod(
  kube: KubeClient,
  namespace: string,
  { service: name, port }: { service: string; port: number },
): Promise<PodPort> {
  const what = `the Service ${namespace}/${name}`;
  const service = await kube.get({ apiVersion: 'v1', kind: 'Service', namespace, name });
  if (!service) throw new Error(`${what} does not exist`);
  const { selector, ports } = serviceSchema.parse(service.spec);
  const target = ports.find((each) => each.port === port)?.targetPort;
  if (target === undefined) throw new Error(`${what} has no port ${port}`);
  if (!selector) throw new Error(`${what} selects no Pods`);

  for (const object of await kube.list({
    apiVersion: 'v1',
    kind: 'Pod',
    namespace,
    selector: { matchLabels: selector },
  })) {
    const { metadata, spec, status } = podSchema.parse(object);
    const ready = status.conditions.some((each) => each.type === 'Ready' && each.status === 'True');
    const named = spec.containers.flatMap((container) => container.ports).find((each) => each.name === target);
    const podPort = typeof target === 'number' ? target : named?.containerPort;
    if (ready && podPort && !metadata.deletionTimestamp) return { namespace, pod: metadata.name, port: podPort };
  }
  throw new NoReadyPodError(`${what} has no ready Pod`);
}
