import type { JsonObject } from '@reeve/json';
import type { Eventually } from '../lookups.ts';

/** Without a namespace, it is in Reeve's own. */
export type SecretName = { namespace?: string; name: string };

/** What a policy and its object add to the install's ways into a registry. */
export type RegistryAccess = {
  secrets?: SecretName[];
  providers?: string[];
  allowInsecure?: boolean;
};

/** Every part that is given must fit, but either of `subject` and `subjectRegExp` will do. */
export type Identity = { issuer?: string; issuerRegExp?: string; subject?: string; subjectRegExp?: string };

/** With neither `key` nor `certificate`, the signature must bring a certificate that `roots` or the trusted root vouch for. */
export type CosignSigner = {
  type: 'cosign';
  /**
   * `bundles` leaves out cosign's tags. `signatures` takes both layouts, and of bundles only those that `cosign sign`
   * makes; in the other two, any bundle about the image counts as its signature.
   */
  accepts: 'signatures' | 'bundles' | 'anything';
  /** This and the other keys and certificates are in PEM. */
  key?: string;
  hash?: string;
  certificate?: string;
  roots?: string;
  /** Any one of them will do. */
  identities?: Identity[];
  /** Whether `*` and `?` are wildcards in an issuer or a subject. */
  wildcards?: boolean;
  extensions?: Record<string, string>;
  annotations?: Record<string, string>;
  repository?: string;
  tagPrefix?: string;
  ignoreTlog?: boolean;
  rekorKey?: string;
  ignoreSct?: boolean;
  ctKey?: string;
  tsaChain?: string;
  /** The text of a trusted_root.json, in place of the install's. */
  trustedRoot?: string;
};

export type NotarySigner = { type: 'notary'; certificates: string; tsaCertificates?: string; repository?: string };

export type Signer = CosignSigner | NotarySigner;

/** Has this signer signed this image, or attested something of it? */
export type SignatureQuestion = {
  /** As it was named. The digest alone says what is verified. */
  image: string;
  digest: string;
  signer: Signer;
  /** A predicate type, or for Notary an artifact type. Without it, the question is about the image's own signature. */
  attestation?: string;
  access: RegistryAccess;
  /** Answers are remembered under this. Without it they are not. */
  policyVersion?: string;
  /** Asks the registry even when an answer is remembered. */
  fresh?: boolean;
};

/** `statements` are those of the type that was asked for. There may be none, if the signer attested only other things. */
export type SignatureAnswer = ({ statements: JsonObject[] } | { problem: string }) & { remembered?: true };

export type DigestAnswer = { digest: string } | { problem: string };

/** A `problem` is something that a registry said, or that is wrong with what it gave. When it says nothing, these reject. */
export interface Registry {
  digestOf(image: string, access: RegistryAccess): Eventually<DigestAnswer>;
  verify(question: SignatureQuestion): Eventually<SignatureAnswer>;
}
