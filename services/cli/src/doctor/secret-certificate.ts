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
