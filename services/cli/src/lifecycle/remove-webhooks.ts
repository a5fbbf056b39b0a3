import type { ObjectRef } from '@reeve/api';
import { webhookOwnerRef, type InstallNames } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';

const CONFIGURATION = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' };

/** The owner goes first: without it, admission does not put back a configuration that it finds missing. */
export async function removeWebhooks(kube: KubeClient, names: InstallNames): Promise<void> {
  const configurations = Object.values(names.webhookConfigurations).map((name): ObjectRef => ({
    ...CONFIGURATION,
    name,
  }));
  for (const ref of [webhookOwnerRef(names), ...configurations]) {
    const object = await kube.get(ref);
    // Without its version, so that an update by admission in between is no conflict.
    if (object) await kube.delete({ ...object, metadata: { name: ref.name, uid: object.metadata.uid } });
    console.log(`${ref.kind} ${ref.name}: removed`);
  }
}
