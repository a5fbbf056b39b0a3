import type { KubeObject } from '@reeve/api';
import { advisoryRbac, advisoryRegistration, advisoryRegistrationRef, type InstallNames } from '@reeve/install';
import { memberAt } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import { FIELD_MANAGER, waitUntil, webhookService } from '@reeve/local-install';

/** Installs what the chart would for the advisory webhook, or takes away a registration that an earlier run left. */
export async function switchAdvisory(kube: KubeClient, names: InstallNames, isOn: boolean): Promise<void> {
  if (isOn) {
    const objects: KubeObject[] = [
      ...advisoryRbac(names),
      webhookService(names.namespace, names.advisory),
      advisoryRegistration(names),
    ];
    await Promise.all(objects.map((object) => kube.apply(object, FIELD_MANAGER)));
    return;
  }
  const left = await kube.get(advisoryRegistrationRef(names));
  if (left) await kube.delete(left);
}

export function awaitAdvisory(kube: KubeClient, names: InstallNames, signal: AbortSignal): Promise<void> {
  const hasAuthority = async (): Promise<boolean> => {
    const webhooks = (await kube.get(advisoryRegistrationRef(names)))?.webhooks;
    return Array.isArray(webhooks) && memberAt(webhooks[0], 'clientConfig', 'caBundle') !== undefined;
  };
  return waitUntil('the advisory webhook', hasAuthority, signal);
}
