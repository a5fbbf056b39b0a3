import { X509Certificate } from 'node:crypto';
import type { KubeObject, ObjectRef } from '@reeve/api';
import { createAuthority, issueCertificate, type KeyPair } from '@reeve/certificates';
import type { InstallNames } from '@reeve/install';
import type { JsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import type { Metrics } from '@reeve/runtime';
import * as z from 'zod';

const LIFETIME_MS = 10 * 365 * 24 * 3_600_000;

const dataSchema = z.object({ 'tls.crt': z.base64(), 'tls.key': z.base64() });

function pairOf({ data, metadata }: KubeObject): KeyPair {
  const parsed = dataSchema.safeParse(data).data;
  if (!parsed)
    throw new Error(`the Secret ${metadata.name} has no tls.crt and tls.key: delete it, and Reeve makes a new one`);
  const decode = (text: string): string => Buffer.from(text, 'base64').toString();
  return { certificate: decode(parsed['tls.crt']), key: decode(parsed['tls.key']) };
}

function secretOf({ certificate, key }: KeyPair): JsonObject {
  const encode = (text: string): string => Buffer.from(text).toString('base64');
  return { type: 'kubernetes.io/tls', data: { 'tls.crt': encode(certificate), 'tls.key': encode(key) } };
}

function isUsable(serving: KeyPair, authority: KeyPair, host: string): boolean {
  const leaf = new X509Certificate(serving.certificate);
  const signed = leaf.verify(new X509Certificate(authority.certificate).publicKey);
  return signed && leaf.checkHost(host) !== undefined && Date.parse(leaf.validTo) > Date.now();
}

export interface Certificates {
  /** What the API server is told to trust. */
  authority: string;
  serving: KeyPair;
}

/** Reads the CA and the serving certificate from their Secrets. The first replica to start makes them for all. */
export async function loadCertificates(kube: KubeClient, names: InstallNames): Promise<Certificates> {
  const { namespace, service, serviceHost, secrets } = names;
  const ref = (name: string): ObjectRef => ({ apiVersion: 'v1', kind: 'Secret', namespace, name });
  const newAuthority = (): Promise<KeyPair> =>
    createAuthority({ commonName: `${names.install} webhooks`, lifetimeMs: LIFETIME_MS });
  const authority = pairOf(await kube.getOrCreate(ref(secrets.authority), async () => secretOf(await newAuthority())));

  const dnsNames = [serviceHost, `${service}.${namespace}`, service];
  const issue = async (): Promise<JsonObject> =>
    secretOf(await issueCertificate(authority, { commonName: service, dnsNames, lifetimeMs: LIFETIME_MS }));
  let secret = await kube.getOrCreate(ref(secrets.certificate), issue);
  if (!isUsable(pairOf(secret), authority, serviceHost)) secret = await kube.update({ ...secret, ...(await issue()) });
  return { authority: authority.certificate, serving: pairOf(secret) };
}

export function observeCertificates({ authority, serving }: Certificates, metrics: Metrics): void {
  const expiryOf = (pem: string): number => Date.parse(new X509Certificate(pem).validTo) / 1000;
  metrics.gauge(
    'certificate_expiry_timestamp_seconds',
    'When the `ca` and `serving` certificates that this replica uses expire',
    ['certificate'],
    (gauge) => {
      gauge.set({ certificate: 'ca' }, expiryOf(authority));
      gauge.set({ certificate: 'serving' }, expiryOf(serving.certificate));
    },
  );
}
