import { randomBytes } from 'node:crypto';
import type { ObjectRef } from '@reeve/api';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { NATS_USERS, type InstallNames } from '@reeve/install';
import type { JsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import * as z from 'zod';

const lifetimeMs = 10 * 365 * 24 * 3_600_000;

const dataSchema = z.record(z.string(), z.base64()).catch({});

/** The CA signs this one certificate and its key is thrown away, so nothing else can ever pass for a server. */
async function newServerSecret({ install, nats }: InstallNames): Promise<JsonObject> {
  const authority = await createAuthority({ commonName: `${install} NATS`, lifetimeMs });
  // `localhost` is the near end of a port-forward.
  const dnsNames = [nats.host, nats.service, `*.${nats.peersHost}`, 'localhost'];
  const { certificate, key } = await issueCertificate(authority, { commonName: nats.service, dnsNames, lifetimeMs });
  const stringData = { 'tls.crt': certificate, 'tls.key': key, 'ca.crt': authority.certificate };
  return { type: 'kubernetes.io/tls', stringData };
}

/** nats-server parses a variable as configuration, where a leading digit would begin a number. */
const newPassword = (): string => `p${randomBytes(24).toString('hex')}`;

/** Creates the servers' certificate and each user's password where they are missing, and keeps those that exist. */
export async function ensureNatsCredentials(kube: KubeClient, names: InstallNames): Promise<void> {
  const { namespace, nats } = names;
  const ref = (name: string): ObjectRef => ({ apiVersion: 'v1', kind: 'Secret', namespace, name });
  const server = await kube.getOrCreate(ref(nats.tlsSecret), () => newServerSecret(names));
  const authority = dataSchema.parse(server.data)['ca.crt'];
  if (!authority)
    throw new Error(`the Secret ${namespace}/${nats.tlsSecret} has no ca.crt: add it, or delete the Secret`);

  for (const user of NATS_USERS) {
    const secret = await kube.getOrCreate(ref(names.natsSecret(user)), () => ({
      stringData: { user, password: newPassword() },
    }));
    const data = dataSchema.parse(secret.data);
    if (data['ca.crt'] !== authority) await kube.update({ ...secret, data: { ...data, 'ca.crt': authority } });
  }
  console.log(`NATS credentials: in the Secrets ${namespace}/${nats.service}-*`);
}
