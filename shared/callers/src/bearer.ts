import type { Identity } from '@reeve/kube';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { holderOfCertificate, proveCertificate } from './certificate-proof.ts';
import { Refusal } from './refusal.ts';
import { REVIEW_LIFE_MS, userSchema, type CallerReviews, type User } from './reviews.ts';

const PROOF_PREFIX = 'reeve-certificate.';
/** How far the time in a proof may be from the server's, either way. */
const PROOF_LIFE_MS = 5 * 60_000;
const DELEGATION_HEADER = 'reeve-on-behalf-of';

const proofSchema = z.object({ certificate: z.string(), challenge: z.iso.datetime(), signature: z.string() });

const pack = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');

function unpack<T>(text: string, schema: z.ZodType<T>, what: string): T {
  try {
    return schema.parse(JSON.parse(Buffer.from(text, 'base64url').toString()));
  } catch {
    throw new Refusal(401, `${what} is malformed`);
  }
}

/**
 * The headers that present a kubeconfig's user. A certificate comes first, as it does at the API server: its key signs
 * the present time, which any replica can check, so make them anew for each request. `onBehalfOf` is for the console.
 */
export function credentialHeaders({ token, certificate, key }: Identity, onBehalfOf?: User): Record<string, string> {
  const now = new Date().toISOString();
  const bearer =
    certificate && key
      ? PROOF_PREFIX + pack(proveCertificate({ certificate, key }, now, 'constraints request'))
      : token;
  if (!bearer) throw new Error("the kubeconfig's user has neither a token nor a client certificate");
  return { authorization: `Bearer ${bearer}`, ...(onBehalfOf && { [DELEGATION_HEADER]: pack(onBehalfOf) }) };
}

/** Reads `credentialHeaders`, or a plain bearer token. It keeps no sessions, so replicas are interchangeable. */
export class Authenticator {
  readonly #reviews: CallerReviews;
  readonly #delegate: string;
  readonly #tokens: LRUCache<string, { user: User | undefined }>;
  readonly #authorities: LRUCache<'client', string>;

  /** `delegate` is the one user who may ask on behalf of others. */
  constructor(reviews: CallerReviews, delegate: string) {
    this.#reviews = reviews;
    this.#delegate = delegate;
    const briefly = { ttl: REVIEW_LIFE_MS, ignoreFetchAbort: true };
    this.#tokens = new LRUCache({
      ...briefly,
      max: 500,
      fetchMethod: async (token) => ({ user: await this.#reviews.userOf(token) }),
    });
    this.#authorities = new LRUCache({ ...briefly, max: 1, fetchMethod: () => this.#reviews.clientAuthorities() });
  }

  /** Throws a `Refusal` for anyone whom the cluster does not know. */
  async userOf(headers: Headers): Promise<User> {
    const bearer = /^Bearer (\S+)$/i.exec(headers.get('authorization') ?? '')?.[1];
    if (!bearer) throw new Refusal(401, 'send a Kubernetes token in the header "Authorization: Bearer TOKEN"');
    const user = bearer.startsWith(PROOF_PREFIX)
      ? await this.#holderOf(bearer.slice(PROOF_PREFIX.length))
      : (await this.#tokens.forceFetch(bearer)).user;
    if (!user) throw new Refusal(401, 'the cluster does not accept this token');
    const principal = headers.get(DELEGATION_HEADER);
    if (principal === null) return user;
    if (user.username !== this.#delegate) throw new Refusal(403, 'only the console may ask on behalf of another user');
    return unpack(principal, userSchema, `the header ${DELEGATION_HEADER}`);
  }

  async #holderOf(packed: string): Promise<User> {
    const proof = unpack(packed, proofSchema, 'the proof of a certificate');
    if (Math.abs(Date.now() - Date.parse(proof.challenge)) > PROOF_LIFE_MS)
      throw new Refusal(401, "the proof of a certificate is over five minutes old, or your clock is not the cluster's");
    const authorities = await this.#authorities.forceFetch('client');
    return holderOfCertificate(proof, authorities, Date.now(), 'constraints request').user;
  }
}
