import { SWITCH_ANNOTATION, webhookConfigurationRefs, type InstallNames } from '@reeve/install';
import { hasStatus, type KubeClient } from '@reeve/kube';

/** The API server sends no change of a webhook configuration to a webhook, so this works whether or not Reeve does. */
export async function switchWebhooks(kube: KubeClient, names: InstallNames, position: 'on' | 'off'): Promise<void> {
  const annotations = { [SWITCH_ANNOTATION]: position === 'off' ? position : null };
  const patch = { metadata: { annotations }, webhooks: position === 'off' ? null : undefined };
  let switched = 0;
  for (const ref of webhookConfigurationRefs(names)) {
    try {
      await kube.mergePatch(ref, patch);
      switched++;
      console.log(`${ref.kind} ${ref.name}: ${position}`);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }
  if (switched === 0) throw new Error(`an install called ${names.install} has no webhooks here: check --install-name`);
}
