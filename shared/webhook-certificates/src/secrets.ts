import type { KubeObject, ObjectRef } from '@reeve/api';
import { checkKeyPair, type KeyPair } from '@reeve/certificates';
import { isJsonObject, type JsonObject } from '@reeve/json';

/** The names that belong to one webhook server. An installation's own names are those of admission. */
export interface WebhookSite {
  install: string;
  namespace: string;
  service: string;
  serviceHost: string;
  secrets: { authority: string; certificate: string };
  /** Those that call it. */
  webhookConfigurations: Record<string, string>;
}

export interface Certificates {
  /** The CAs that the API server is told to trust, in PEM. */
  authority: string;
  serving: KeyPair;
}

export function secretRef({ namespace, secrets }: WebhookSite, which: 'authority' | 'certificate'): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name: secrets[which] };
}

/** Empty when there is no such Secret or key. */
export function textIn(secret: KubeObject | undefined, key: string): string {
  const encoded = isJsonObject(secret?.data) ? secret.data[key] : undefined;
  return typeof encoded === 'string' ? Buffer.from(encoded, 'base64').toString() : '';
}

/** `undefined` unless the Secret holds a certificate and its key. */
export function pairIn(secret: KubeObject | undefined): KeyPair | undefined {
  const pair = { certificate: textIn(secret, 'tls.crt'), key: textIn(secret, 'tls.key') };
  try {
    checkKeyPair(pair);
    return pair;
  } catch {
    return undefined;
  }
}

export function dataOf({ certificate, key }: KeyPair): JsonObject {
  return { 'tls.crt': Buffer.from(certificate).toString('base64'), 'tls.key': Buffer.from(key).toString('base64') };
}
