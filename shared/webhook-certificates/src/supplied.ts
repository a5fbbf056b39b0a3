import { X509Certificate } from 'node:crypto';
import { isSignedBy } from '@reeve/certificates';
import type { KubeClient } from '@reeve/kube';
import { pairIn, secretRef, textIn, type Certificates, type WebhookSite } from './secrets.ts';

/** Reads what someone else keeps: the CA is `ca.crt` beside the certificate, as cert-manager has it, or else the CA Secret's. */
export async function readSupplied(kube: Pick<KubeClient, 'get'>, names: WebhookSite): Promise<Certificates> {
  const { secrets, serviceHost } = names;
  const secret = await kube.get(secretRef(names, 'certificate'));
  const serving = pairIn(secret);
  if (!serving) throw new Error(`the Secret ${secrets.certificate} must hold a tls.crt and its tls.key`);
  if (!new X509Certificate(serving.certificate).checkHost(serviceHost))
    throw new Error(`the certificate in the Secret ${secrets.certificate} is not for ${serviceHost}`);
  const authority = textIn(secret, 'ca.crt') || textIn(await kube.get(secretRef(names, 'authority')), 'tls.crt');
  if (!isSignedBy(serving.certificate, authority)) {
    throw new Error(
      `the CA that signed ${secrets.certificate} must be its ca.crt, or the tls.crt of the Secret ${secrets.authority}`,
    );
  }
  return { authority, serving };
}
