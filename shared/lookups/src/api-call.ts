import type { ApiCall } from '@reeve/engine';
import type { Json } from '@reeve/json';
import { hasStatus, type KubeClient } from '@reeve/kube';

/** `undefined` means that the server answered 404. */
export async function callApiServer(kube: KubeClient, { method, path, body }: ApiCall): Promise<Json | undefined> {
  try {
    return await kube.send({ method, path, body });
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    return undefined;
  }
}
