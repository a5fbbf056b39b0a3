import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import type { KubeObject } from '@reeve/api';
import { canonicalJson, type Json, type JsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import * as z from 'zod';
import { RunError } from './backoff.ts';
import type { Envelope } from './request.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The installation's key, which keeps Secrets' values out of NATS. */
export class InstallKey {
  readonly #encryption: Buffer;
  readonly #digests: Buffer;

  constructor(secret: Buffer) {
    const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', secret, '', purpose, 32));
    this.#encryption = derive('encryption');
    this.#digests = derive('digests');
  }

  /** Reads the key from its Secret, which the first service to start creates. */
  static async load(kube: KubeClient, namespace: string, name: string): Promise<InstallKey> {
    const secret = await kube.getOrCreate({ apiVersion: 'v1', kind: 'Secret', namespace, name }, () => ({
      immutable: true,
      data: { key: randomBytes(32).toString('base64') },
    }));
    return InstallKey.from(secret);
  }

  static from(secret: KubeObject): InstallKey {
    const { namespace, name } = secret.metadata;
    const key = z.object({ key: z.base64().min(40) }).safeParse(secret.data).data?.key;
    if (!key) throw new Error(`the Secret ${namespace}/${name} must have a "key" of 32 bytes`);
    return new InstallKey(Buffer.from(key, 'base64'));
  }

  wrap(data: JsonObject, confidential: boolean): Envelope {
    if (!confidential) return { clear: data };
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#encryption, nonce);
    const body = Buffer.concat([cipher.update(JSON.stringify(data), 'utf8'), cipher.final()]);
    return { sealed: Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64') };
  }

  open(envelope: Envelope): JsonObject {
    if ('clear' in envelope) return envelope.clear;
    const bytes = Buffer.from(envelope.sealed, 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, this.#encryption, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const body = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
      return JSON.parse(body.toString()) as JsonObject;
    } catch (cause) {
      throw new RunError('the request was encrypted with another key: restore the Secret that held it', {
        terminal: true,
        cause,
      });
    }
  }

  /** Keyed, so that a short password cannot be guessed from the digest of the Secret that holds it. */
  digest(value: Json): string {
    return createHmac('sha256', this.#digests).update(canonicalJson(value)).digest('base64url').slice(0, 22);
  }
}
