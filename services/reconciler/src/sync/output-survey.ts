import type { KindRef } from '@reeve/api';
import { ANY_OUTPUT } from '@reeve/background';
import { PermittedKinds, type KubeClient } from '@reeve/kube';

const KEEPING_IN_STEP = ['list', 'watch', 'create', 'update'];

async function hasOutputs(kube: KubeClient, { apiVersion, kind }: KindRef): Promise<boolean> {
  for await (const { items } of kube.pages({ apiVersion, kind, selector: ANY_OUTPUT, metadataOnly: true }))
    if (items.length > 0) return true;
  return false;
}

/**
 * Finds outputs that neither a policy nor a record leads to: an expression chose their kind, or their policy is gone,
 * and NATS has lost what it stored. A kind that cannot be listed holds up no other: the search rejects at its end.
 */
export async function surveyOutputs(
  kube: KubeClient,
  ownNamespace: string,
  onFound: (kind: KindRef) => void,
): Promise<void> {
  const errors: unknown[] = [];
  for (const kind of await new PermittedKinds(kube, ownNamespace, KEEPING_IN_STEP).current()) {
    if (await hasOutputs(kube, kind).catch((error: unknown) => void errors.push(error))) onFound(kind);
  }
  if (errors.length > 0) throw new AggregateError(errors);
}
