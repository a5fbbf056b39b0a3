import { X509Certificate } from 'node:crypto';
import type { KubeObject, ObjectRef } from '@reeve/api';
import { canIssue, createAuthority, expiryOf, issueCertificate, isSignedBy, type KeyPair } from '@reeve/certificates';
import { hasStatus, type KubeClient } from '@reeve/kube';
import { dataOf, pairIn, secretRef, type Certificates, type WebhookSite } from './secrets.ts';

export interface Lifetimes {
  caLifetime: number;
  certificateLifetime: number;
}

type Secrets = Pick<KubeClient, 'get' | 'create' | 'update'>;

const remainingMs = ({ certificate }: KeyPair): number => expiryOf(certificate) - Date.now();

/** Fails with a conflict if another replica has written since `stored` was read. */
async function replace(kube: Secrets, ref: ObjectRef, stored: KubeObject | undefined, pair: KeyPair): Promise<KeyPair> {
  const { apiVersion, kind, ...metadata } = ref;
  const data = dataOf(pair);
  if (stored) await kube.update({ ...stored, data });
  else await kube.create({ apiVersion, kind, metadata, type: 'kubernetes.io/tls', data });
  return pair;
}

async function renewOnce(kube: Secrets, names: WebhookSite, lifetimes: Lifetimes): Promise<Certificates> {
  const { namespace, service, serviceHost } = names;
  const [servingRef, authorityRef] = [secretRef(names, 'certificate'), secretRef(names, 'authority')];
  // They are read in the opposite order to that of their writing, so the CA is never the older of the two.
  const servingSecret = await kube.get(servingRef);
  const authoritySecret = await kube.get(authorityRef);

  let authority = pairIn(authoritySecret);
  if (!authority || !canIssue(authority) || remainingMs(authority) < lifetimes.caLifetime / 3) {
    const made = await createAuthority({ commonName: `${names.install} webhooks`, lifetimeMs: lifetimes.caLifetime });
    authority = await replace(kube, authorityRef, authoritySecret, made);
  }

  let serving = pairIn(servingSecret);
  if (
    !serving ||
    !isSignedBy(serving.certificate, authority.certificate) ||
    !new X509Certificate(serving.certificate).checkHost(serviceHost) ||
    remainingMs(serving) < Math.min(lifetimes.caLifetime, lifetimes.certificateLifetime) / 4
  ) {
    const made = await issueCertificate(authority, {
      commonName: service,
      dnsNames: [serviceHost, `${service}.${namespace}`, service],
      lifetimeMs: Math.min(lifetimes.certificateLifetime, remainingMs(authority)),
    });
    serving = await replace(kube, servingRef, servingSecret, made);
  }
  return { authority: authority.certificate, serving };
}

/**
 * Reads Reeve's own CA and serving certificate, first replacing one that is missing, unfit or near its end. Every
 * replica does this, and of several that race, all get the winner's.
 */
export async function renewOwn(kube: Secrets, names: WebhookSite, lifetimes: Lifetimes): Promise<Certificates> {
  for (;;) {
    try {
      return await renewOnce(kube, names, lifetimes);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
  }
}
