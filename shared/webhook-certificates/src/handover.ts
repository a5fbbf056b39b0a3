import { expiryOf, isSignedBy, type KeyPair } from '@reeve/certificates';
import type { Certificates } from './secrets.ts';

/** How long a CA stays trusted after this replica stopped needing it: time for the other replicas to do likewise. */
const OVERLAP_MS = 60_000;
/** Each API server learns of a new CA through a watch of its own, and offers no way to ask whether it has. */
const PROPAGATION_MS = 2_000;

/**
 * Moves a replica from the certificates that it uses to those that are stored, with no moment at which the API server
 * would refuse it: first both CAs are trusted, then the new certificate is served, and last the old CA is dropped.
 */
export class Handover implements Certificates {
  serving: KeyPair;
  #stored: Certificates;
  /** Each earlier CA, with the last time at which it was needed. */
  readonly #retiring = new Map<string, number>();
  #trustedSince: number | undefined;

  constructor(stored: Certificates) {
    this.#stored = stored;
    this.serving = stored.serving;
  }

  get authority(): string {
    return [this.#stored.authority, ...this.#retiring.keys()].map((pem) => `${pem.trimEnd()}\n`).join('');
  }

  /** The stored certificate, while it is not yet the one that is served. */
  get pending(): KeyPair | undefined {
    const { serving } = this.#stored;
    return serving.certificate === this.serving.certificate ? undefined : serving;
  }

  noteStored(stored: Certificates, now: number): void {
    if (stored.serving.certificate !== this.#stored.serving.certificate) this.#trustedSince = undefined;
    this.#retiring.set(this.#stored.authority, now).delete(stored.authority);
    this.#stored = stored;
    for (const [authority, neededAt] of this.#retiring) {
      if (isSignedBy(this.serving.certificate, authority)) this.#retiring.set(authority, now);
      else if (now - neededAt >= OVERLAP_MS) this.#retiring.delete(authority);
    }
  }

  /** Takes the registered webhooks' answer on the pending certificate. An expired one is not worth waiting with. */
  noteTrust(trusted: boolean, now: number): void {
    this.#trustedSince = trusted ? (this.#trustedSince ?? now) : undefined;
    const settled = now - (this.#trustedSince ?? now) >= PROPAGATION_MS;
    if (settled || expiryOf(this.serving.certificate) <= now) this.serving = this.#stored.serving;
  }
}
