import type { ApiCall } from '@reeve/engine';
import type { Json } from '@reeve/json';
import { hasStatus, type KubeClient } from '@reeve/kube';

/** `undefined` means that the server answered 404, or forbade an optional call. */
export async function callApiServer(kube: KubeClient, call: ApiCall): Promise<Json | undefined> {
  const { method, path, body, optional } = call;
  try {
    return await kube.send({ method, path, body });
  } catch (error) {
    if (hasStatus(error, 404) || (optional && hasStatus(error, 403))) return undefined;
    throw error;
  }
}
