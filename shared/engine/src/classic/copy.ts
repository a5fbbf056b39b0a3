import type { KubeObject, ObjectRef } from '@reeve/api';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

type Texts = Record<string, string>;

function without(texts: Texts | undefined, isBookkeeping: (key: string) => boolean): Texts | undefined {
  const kept = Object.entries(texts ?? {}).filter(([key]) => !isBookkeeping(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** The user's data of `source`, at a new place. An owner cannot be in another namespace, so owners stay behind. */
export function copyTo(source: KubeObject, { apiVersion, kind, namespace, name }: ObjectRef): KubeObject {
  const { metadata, status, ...body } = source;
  const labels = without(metadata.labels, (key) => key.startsWith('generate.kyverno.io/'));
  const annotations = without(metadata.annotations, (key) => key === LAST_APPLIED || key.startsWith('reeve.io/'));
  const ownerReferences = (metadata.namespace || undefined) === namespace ? metadata.ownerReferences : undefined;
  return {
    ...body,
    apiVersion,
    kind,
    metadata: {
      name,
      ...(namespace && { namespace }),
      ...(labels && { labels }),
      ...(annotations && { annotations }),
      ...(ownerReferences && { ownerReferences }),
    },
  };
}
