import { createHash } from 'node:crypto';
import {
  parseImageReference,
  type DigestAnswer,
  type ImageReference,
  type RegistryAccess,
  type SignatureAnswer,
  type SignatureQuestion,
} from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import type { TrustMaterial } from '@sigstore/verify';
import { LRUCache } from 'lru-cache';
import { gatherEvidence } from './cosign/gather.ts';
import { loadTrustedRoot, trustOf } from './cosign/trust.ts';
import { verifyCosign } from './cosign/verify-cosign.ts';
import type { Images, ImageSources } from './images.ts';
import { describeContent } from './metadata.ts';
import { verifyNotary } from './notary/verify-notary.ts';
import { asValue, Refusal } from './refusal.ts';
import { RegistryClient } from './registry/registry-client.ts';
import { Repository, type Manifest } from './registry/repository.ts';
import type { RegistrySettings } from './settings.ts';
import { SharedWork } from './shared-work.ts';

const MAX_REMEMBERED_BYTES = 16 * 2 ** 20;

const keyOf = (...parts: unknown[]): string => createHash('sha256').update(JSON.stringify(parts)).digest('base64');

function locate(image: string): ImageReference {
  const reference = parseImageReference(image);
  const isSound = reference?.repository.split('/').every((segment) => /^[a-z\d]/.test(segment));
  if (reference && isSound && URL.canParse(`https://${reference.registry}/`) && !reference.tag.startsWith('.'))
    return reference;
  throw new Refusal(`could not parse reference: ${image}`);
}

function newMemory<T extends object>(settings: RegistrySettings): LRUCache<string, T> | undefined {
  if (!settings.imageVerifyCacheEnabled) return undefined;
  return new LRUCache<string, T>({
    max: settings.imageVerifyCacheMaxSize,
    ttl: Math.ceil(settings.imageVerifyCacheTtlDuration),
    maxSize: MAX_REMEMBERED_BYTES,
    sizeCalculation: (value) => JSON.stringify(value).length,
  });
}

/** Remembers by digest alone: a tag is looked up each time. What ended in a fault is never remembered. */
export class ImageService implements Images {
  readonly #sources: ImageSources;
  readonly #client: RegistryClient;
  readonly #work = new SharedWork();
  readonly #answers: LRUCache<string, SignatureAnswer> | undefined;
  readonly #contents: LRUCache<string, JsonObject> | undefined;
  /** The digest that a tag had when it last verified. It only words a refusal. */
  readonly #signedUnderTag = new LRUCache<string, string>({ max: 1_000 });
  readonly #count: (outcome: 'verified' | 'refused' | 'error', source: 'cache' | 'registry') => void;
  #trustedRoot: TrustMaterial | undefined;

  constructor(sources: ImageSources) {
    const { settings, metrics } = sources;
    this.#sources = sources;
    this.#client = new RegistryClient(sources);
    this.#answers = newMemory(settings);
    this.#contents = newMemory(settings);
    const verifications =
      metrics &&
      metrics.counter(
        'image_verifications_total',
        'Checks of one image against one attestor: `verified`, `refused` or `error`, from the `cache` or the `registry`',
        ['outcome', 'source'],
      );
    this.#count = (outcome, source) => verifications?.inc({ outcome, source });
  }

  async digestOf(image: string, access: RegistryAccess, gaveUp?: AbortSignal): Promise<DigestAnswer> {
    try {
      const reference = locate(image);
      return { digest: reference.digest || (await this.#manifestOf(reference, access, gaveUp)).digest };
    } catch (error) {
      return { problem: asValue(error).message };
    }
  }

  async metadataOf(image: string, access: RegistryAccess, gaveUp?: AbortSignal): Promise<JsonObject> {
    const reference = locate(image);
    const { registry, repository, tag } = reference;
    const tagged = tag === '' ? undefined : await this.#manifestOf(reference, access, gaveUp);
    const key = keyOf(registry, repository, tagged?.digest ?? reference.digest, access);
    const content =
      this.#contents?.get(key) ??
      (await this.#work.join(['content', key], gaveUp, async () => {
        const top = tagged ?? (await this.#manifestOf(reference, access));
        const described = await describeContent(this.#open(reference, access), top);
        this.#contents?.set(key, described);
        return described;
      }));
    return { image, registry, repository, identifier: tag || reference.digest, ...content };
  }

  async verify(question: SignatureQuestion, gaveUp?: AbortSignal): Promise<SignatureAnswer> {
    const { image, digest, signer, attestation, access, policyVersion, fresh } = question;
    const { registry, repository, tag } = parseImageReference(image) ?? {};
    const key = keyOf(policyVersion, registry, repository, digest, signer, attestation);
    const memory = policyVersion === undefined ? undefined : this.#answers;
    const known = fresh ? undefined : memory?.get(key);
    const ask = async (): Promise<SignatureAnswer> => {
      const answer = await this.#statementsFor(question, gaveUp).then(
        (statements) => ({ statements }),
        (error: unknown) => ({ problem: asValue(error).message }),
      );
      memory?.set(key, { ...answer, remembered: true });
      return answer;
    };
    const answer =
      known ??
      (await this.#work.join(['verify', key, access], gaveUp, ask).catch((error: unknown) => {
        this.#count('error', 'registry');
        throw error;
      }));
    this.#count('problem' in answer ? 'refused' : 'verified', known ? 'cache' : 'registry');
    return tag ? this.#mindingTag(keyOf(registry, repository, tag, signer, attestation), digest, answer) : answer;
  }

  #mindingTag(key: string, digest: string, answer: SignatureAnswer): SignatureAnswer {
    if (!('problem' in answer)) this.#signedUnderTag.set(key, digest);
    const before = this.#signedUnderTag.get(key) ?? digest;
    if (before === digest || !('problem' in answer)) return answer;
    return {
      ...answer,
      problem: `${answer.problem}: the tag has moved from ${before}, which was signed, to ${digest}`,
    };
  }

  async #statementsFor(question: SignatureQuestion, gaveUp?: AbortSignal): Promise<JsonObject[]> {
    const { image, digest, signer, attestation, access } = question;
    const named = locate(image);
    if (named.digest !== '' && named.digest !== digest)
      throw new Refusal(`${image} does not have the digest ${digest}`);
    const repository = this.#open(signer.repository ? locate(signer.repository) : named, access);
    if (signer.type === 'notary') return verifyNotary(repository, question, signer);
    const trust = trustOf(
      signer,
      (this.#trustedRoot ??= await loadTrustedRoot(this.#sources.settings.trustedRootFile)),
    );
    const where = { suffix: attestation === undefined ? 'sig' : 'att', tagPrefix: signer.tagPrefix } as const;
    const found = await this.#work.join(['evidence', repository.name, digest, where, access], gaveUp, () =>
      gatherEvidence(repository, digest, where),
    );
    return verifyCosign(found, question, signer, trust);
  }

  #manifestOf(reference: ImageReference, access: RegistryAccess, gaveUp?: AbortSignal): Promise<Manifest> {
    return this.#work.join(['manifest', reference, access], gaveUp, () =>
      this.#open(reference, access).manifest(reference.digest || reference.tag),
    );
  }

  #open(place: ImageReference, access: RegistryAccess): Repository {
    return new Repository(`${place.registry}/${place.repository}`, this.#client.open(place, access));
  }
}
