import { X509Certificate } from 'node:crypto';
import * as z from 'zod';
import type { Patient } from './check.ts';

/** The certificate under a key of one of Reeve's Secrets. `undefined` when there is none that can be read. */
export async function readCertificate(
  { kube, names }: Patient,
  name: string,
  key = 'tls.crt',
): Promise<X509Certificate | undefined> {
  const secret = await kube.get({ apiVersion: 'v1', kind: 'Secret', namespace: names.namespace, name });
  const encoded = z.record(z.string(), z.string()).safeParse(secret?.data).data?.[key] ?? '';
  try {
    return new X509Certificate(Buffer.from(encoded, 'base64'));
  } catch {
    return undefined;
  }
}

/** A supplied CA can lie beside the serving certificate, as cert-manager keeps it. */
export async function readWebhookAuthority(patient: Patient): Promise<X509Certificate | undefined> {
  const { authority, certificate } = patient.names.secrets;
  return (await readCertificate(patient, certificate, 'ca.crt')) ?? readCertificate(patient, authority);
}
