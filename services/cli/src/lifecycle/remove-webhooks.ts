import { webhookConfigurationRefs, webhookOwnerRef, type InstallNames } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';

/** The owner goes first: without it, admission does not put back a configuration that it finds missing. */
export async function removeWebhooks(kube: KubeClient, names: InstallNames): Promise<void> {
  for (const ref of [webhookOwnerRef(names), ...webhookConfigurationRefs(names)]) {
    const object = await kube.get(ref);
    // Without its version, so that an update by admission in between is no conflict.
    if (object) await kube.delete({ ...object, metadata: { name: ref.name, uid: object.metadata.uid } });
    console.log(`${ref.kind} ${ref.name}: removed`);
  }
}
