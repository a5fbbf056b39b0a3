import type { ImageVerification } from '@reeve/api';
import { compileWildcards } from '@reeve/wildcard';
import type { Frame } from '../../evaluation/frame.ts';
import type { Site } from '../../evaluation/site.ts';
import type { Pin, Verdict } from '../../rule.ts';
import { describeImage, type ImageDescription } from '../../variables/images.ts';
import { accessOf, withSecrets } from '../access.ts';
import type { Mention } from '../object-images.ts';
import type { DigestAnswer, RegistryAccess } from '../registry.ts';
import { compileAttestations } from './attestations.ts';
import { ask, describeShortfall, fieldOf, tally, withKeysApart, type Inquiry, type Trial } from './attestors.ts';
import { inCurrentForm } from './current-form.ts';
import { compileRendering } from './rendering.ts';

/** `pinning` is while the object can still be changed, and `judging` when it is final. */
export type Phase = 'pinning' | 'judging';

export interface EntrySetting {
  policyName: string;
  ruleName: string;
  policyVersion: string;
  home: string | undefined;
}

/** An entry with no attestors has no verdict on an image that it only pins. */
export type ImageResult = { verdict?: Verdict; pin?: Pin };

/** One entry of `verifyImages`. */
export interface Entry {
  covers(mention: Mention, frame: Frame): boolean;
  /** Rejects when a lookup does. */
  check(mention: Mention, frame: Frame, phase: Phase): Promise<ImageResult>;
}

interface Subject {
  image: ImageDescription;
  frame: Frame;
  entry: ImageVerification;
  access: RegistryAccess;
}

const failure = (message: string): Verdict => ({ status: 'fail', message });

const repositoryOf = ({ registry, path }: ImageDescription): string => (registry ? `${registry}/${path}` : path);

async function digestOf(reference: string, { frame, access }: Subject): Promise<DigestAnswer> {
  return frame.step('digest', ({ cluster }) => cluster.digestOf(reference, access));
}

/** A pinned image keeps its tag, but anyone can write a tag before a digest. It counts here only if it leads there. */
async function isSkipped(subject: Subject): Promise<boolean> {
  const { reference, referenceWithTag, tag, digest } = subject.image;
  const skips = compileWildcards(subject.entry.skipImageReferences ?? []);
  if (skips(reference)) return true;
  if (!tag || !digest || !skips(referenceWithTag)) return false;
  const answer = await digestOf(referenceWithTag, subject);
  return 'digest' in answer && answer.digest === digest;
}

async function signatureObjection(inquiry: Inquiry): Promise<string | undefined> {
  const trial: Trial = async (attestor, path) => {
    const answer = await ask(inquiry, attestor);
    return typeof answer === 'string' ? `${path}${fieldOf(attestor, inquiry.entry)}: ${answer}` : undefined;
  };
  for (const [i, set] of (inquiry.entry.attestors ?? []).entries()) {
    const counted = await tally(withKeysApart(set), `.attestors[${i}]`, trial);
    if (counted.verified < counted.required)
      return `failed to verify image ${inquiry.question.image}: ${describeShortfall(counted)}`;
  }
  return undefined;
}

export function compileEntry(written: ImageVerification, site: Site, setting: EntrySetting): Entry {
  const current = inCurrentForm(written);
  const render = compileRendering(current, site);
  const attestationObjection = compileAttestations(current, site);
  const isCovered = compileWildcards(current.imageReferences ?? []);
  const hasAttestations = Boolean(current.attestations?.length);
  const verifies = hasAttestations || Boolean(current.attestors?.length);
  const { policyName, ruleName, home } = setting;

  function success({ reference }: ImageDescription): Verdict {
    if (current.validate?.deny)
      return { status: 'pass', message: `verifyImages validation is passed in ${ruleName} rule` };
    return {
      status: 'pass',
      message: `verified image ${hasAttestations ? 'attestations' : 'signatures'} for ${reference}`,
    };
  }

  /** A refusal never rests on memory, so an image that has just been signed gets in at once. */
  async function verify(subject: Subject, digest: string, fresh?: true): Promise<Verdict> {
    const { image, entry, access } = subject;
    const policyVersion = entry.useCache ? setting.policyVersion : undefined;
    const frame = subject.frame.bind('image', { tag: '', registry: '', ...image, digest });
    const inquiry: Inquiry = {
      frame,
      entry,
      question: { image: image.reference, digest, access, policyVersion, fresh },
    };
    const objection = (await signatureObjection(inquiry)) ?? (await attestationObjection(inquiry));
    if (objection === undefined) return success(image);
    return inquiry.restsOnMemory && !fresh ? verify(subject, digest, true) : failure(objection);
  }

  /** The digest that comes with a verdict is the one that was verified. */
  async function examine(subject: Subject): Promise<{ verdict?: Verdict; digest?: string }> {
    const { reference } = subject.image;
    const skipped = await isSkipped(subject);
    const skipping = `skipping image reference image ${reference}, policy ${policyName} ruleName ${ruleName}`;
    const verdict: Verdict | undefined = skipped ? { status: 'skip', message: skipping } : undefined;
    const isVerified = verifies && !skipped;
    if (!isVerified && !subject.entry.mutateDigest) return { verdict };
    const answer = subject.image.digest ? { digest: subject.image.digest } : await digestOf(reference, subject);
    if ('problem' in answer)
      return {
        verdict: failure(
          `${isVerified ? `failed to verify image ${reference}` : 'failed to update digest'}: ${answer.problem}`,
        ),
      };
    return { verdict: isVerified ? await verify(subject, answer.digest) : verdict, digest: answer.digest };
  }

  /** As in Kyverno, a scan says whether a stored image is signed, however it is named. */
  function finalVerdict({ image, entry, frame }: Subject, verdict: Verdict | undefined): Verdict {
    if (verdict?.status === 'fail') return verdict;
    const isScan = verifies && (frame.input.stored ?? !frame.input.request);
    if (entry.verifyDigest && !image.digest && !isScan) return failure(`missing digest for ${image.reference}`);
    if (verdict) return verdict;
    return entry.required
      ? failure(`unverified image ${image.reference}`)
      : { status: 'pass', message: 'image verified' };
  }

  return {
    covers({ text }, { settings }) {
      const { reference, referenceWithTag, tag } = describeImage(text, settings);
      return isCovered(reference) || (tag !== undefined && isCovered(referenceWithTag));
    },
    async check({ text, pointer, secrets }, frame, phase) {
      const image = describeImage(text, frame.settings);
      const entry = await frame.step('verifyImages', render);
      const subject = {
        image,
        frame,
        entry,
        access: withSecrets(accessOf(entry.imageRegistryCredentials, home), secrets),
      };
      const { verdict, digest } = await examine(subject);
      if (phase === 'judging') return { verdict: finalVerdict(subject, verdict) };
      const pins = entry.mutateDigest && !image.digest && digest !== undefined;
      const status = verdict?.status === 'pass' || verdict?.status === 'skip' ? verdict.status : 'fail';
      const outcome = { image: pins ? `${repositoryOf(image)}@${digest}` : image.reference, status } as const;
      return {
        verdict,
        pin: { pointer, ...(pins && { image: `${image.reference}@${digest}` }), ...(verifies && { outcome }) },
      };
    },
  };
}
