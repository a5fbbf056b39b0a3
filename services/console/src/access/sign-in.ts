import { randomBytes } from 'node:crypto';
import { holderOfCertificate, Refusal, REVIEW_LIFE_MS } from '@reeve/callers';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { Reviews, User } from './reviews.ts';

const tokenSchema = z.string().min(1);

export const proofSchema = z.union([
  z.object({ token: tokenSchema }),
  z.object({ certificate: z.string(), challenge: z.string(), signature: z.string() }),
]);
export type Proof = z.infer<typeof proofSchema>;

/** A token is reviewed again and again, so that a pass ends with it. */
type Holder = { token: string } | { user: User; until: number };

const PASS_PREFIX = 'reeve-pass.';

const secret = (): string => randomBytes(24).toString('base64url');

/**
 * Who is asking. A page presents a Kubernetes token, or a pass. `reeve console` proves its kubeconfig's identity for a
 * ticket, which the page trades for a pass: a link can end up in a list of processes, so a ticket works once.
 */
export class SignIn {
  readonly #reviews: Reviews;
  readonly #challenges = new LRUCache<string, true>({ max: 1_000, ttl: 60_000 });
  readonly #tickets = new LRUCache<string, Holder>({ max: 200, ttl: 5 * 60_000 });
  readonly #passes = new LRUCache<string, Holder>({ max: 1_000, ttl: 12 * 3_600_000 });
  readonly #tokens: LRUCache<string, { user: User | undefined }>;

  constructor(reviews: Reviews) {
    this.#reviews = reviews;
    this.#tokens = new LRUCache({
      max: 200,
      ttl: REVIEW_LIFE_MS,
      ignoreFetchAbort: true,
      fetchMethod: async (token) => ({ user: await reviews.userOf(token) }),
    });
  }

  challenge(): string {
    const challenge = secret();
    this.#challenges.set(challenge, true);
    return challenge;
  }

  async ticketFor(proof: Proof): Promise<{ ticket: string; user: string }> {
    const holder = await this.#holderOf(proof);
    const { username } = await this.#userOf(holder);
    const ticket = secret();
    this.#tickets.set(ticket, holder);
    return { ticket, user: username };
  }

  passFor(ticket: string): string {
    const holder = this.#tickets.get(ticket);
    if (!holder) throw new Refusal(401, 'this link has been used, or is more than five minutes old');
    this.#tickets.delete(ticket);
    const pass = PASS_PREFIX + secret();
    this.#passes.set(pass, holder);
    return pass;
  }

  signOut(credential: string): void {
    this.#passes.delete(credential);
  }

  userOf(credential: string): Promise<User> {
    return this.#userOf(credential.startsWith(PASS_PREFIX) ? this.#passes.get(credential) : { token: credential });
  }

  async #holderOf(proof: Proof): Promise<Holder> {
    if ('token' in proof) return proof;
    if (!this.#challenges.has(proof.challenge)) throw new Refusal(401, 'the challenge has been used, or has expired');
    this.#challenges.delete(proof.challenge);
    return holderOfCertificate(proof, await this.#reviews.clientAuthorities(), Date.now());
  }

  async #userOf(holder: Holder | undefined): Promise<User> {
    if (holder && 'token' in holder) {
      const { user } = await this.#tokens.forceFetch(holder.token);
      if (!user) throw new Refusal(401, 'the cluster does not accept this token');
      return user;
    }
    if (!holder || holder.until < Date.now()) throw new Refusal(401, 'this sign-in has ended');
    return holder.user;
  }
}
