import type { KubeClient } from '@reeve/kube';
import type { Runtime } from '@reeve/runtime';
import { openImages, type Images, type ImageSources } from './images.ts';

/** Reads pull Secrets from a cluster. `namespace` is Reeve's own. */
export function secretsIn(kube: Pick<KubeClient, 'get'>, namespace: string): ImageSources['readSecret'] {
  return (secret) =>
    kube.get({ apiVersion: 'v1', kind: 'Secret', namespace: secret.namespace ?? namespace, name: secret.name });
}

/** A service's way to registries. */
export function clusterImages(
  { kube, names }: { kube: KubeClient; names: { namespace: string } },
  settings: ImageSources['settings'],
  { metrics }: Pick<Runtime, 'metrics'>,
): Images {
  return openImages({
    settings,
    metrics,
    env: process.env,
    readSecret: secretsIn(kube.withOwnBudget(), names.namespace),
  });
}
