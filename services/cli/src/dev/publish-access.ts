import { NATS_USERS, type InstallNames } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';
import { FIELD_MANAGER, type ServiceUrls } from '@reeve/local-install';
import type { LocalStack } from '@reeve/local-stack';

/** Stores what the chart would, so that the CLI finds this stack from a kubeconfig alone. */
export async function publishAccess(
  kube: KubeClient,
  names: InstallNames,
  stack: Pick<LocalStack, 'natsUrl'>,
  urls?: ServiceUrls,
): Promise<void> {
  const { namespace } = names;
  const secrets = NATS_USERS.map((user) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name: names.natsSecret(user) },
    stringData: { user, password: new URL(stack.natsUrl(user)).password },
  }));
  const endpoints = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace, name: names.endpoints },
    data: { nats: `nats://${new URL(stack.natsUrl('reader')).host}`, ...urls },
  };
  await Promise.all([...secrets, endpoints].map((object) => kube.apply(object, FIELD_MANAGER)));
}
