import { NATS_USERS, type InstallNames } from '@reeve/install';
import { isJsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import type { Logger } from '@reeve/runtime';
import { RefusedMessageError } from './channel.ts';

/** `undefined` when the Secret or its key does not exist. */
export type TokenReader = (ref: { name: string; key: string }) => Promise<string | undefined>;

/** Reads from Reeve's namespace at each use, so that a new token applies at once. */
export function tokenReader(
  kube: Pick<KubeClient, 'get'>,
  names: InstallNames,
  log: Pick<Logger, 'warn'>,
): TokenReader {
  const own = [
    ...Object.values(names.secrets),
    ...Object.values(names.advisory.secrets),
    ...NATS_USERS.map(names.natsSecret),
    names.nats.tlsSecret,
  ];
  return async ({ name, key }) => {
    if (own.includes(name))
      throw new RefusedMessageError(`the Secret ${name} is Reeve's own, and is never sent anywhere`);
    const secret = await kube.get({ apiVersion: 'v1', kind: 'Secret', namespace: names.namespace, name });
    const encoded = isJsonObject(secret?.data) ? secret.data[key] : undefined;
    if (typeof encoded === 'string') return Buffer.from(encoded, 'base64').toString().trim();
    log.warn({ secret: name, key }, "a webhook's token does not exist, so its request goes without one");
    return undefined;
  };
}
