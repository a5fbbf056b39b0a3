import { X509Certificate } from 'node:crypto';
import { bundleFromJSON, type TransparencyLogEntry } from '@sigstore/bundle';
import { dsse } from '@sigstore/core';
import * as z from 'zod';
import { certificatesIn } from '../certificate-path.ts';
import { parseJson, reading, Refusal } from '../refusal.ts';
import type { Descriptor } from '../registry/repository.ts';

/** One signature as it was found, in whichever layout. None of it has been verified. */
export interface Evidence {
  layout: 'tag' | 'bundle';
  /** An in-toto statement, or else cosign's "simple signing" payload. */
  isStatement: boolean;
  payload: Buffer;
  /** The bytes over which `signature` was made. */
  signed: Buffer;
  signature: Buffer;
  /** The signer's certificate, if there is one, and then those of its chain. */
  certificates: X509Certificate[];
  logEntries: TransparencyLogEntry[];
  timestamps: Buffer[];
  /** Of an attestation in the tag layout, whose log entries and timestamps cover its whole envelope. */
  envelope?: Buffer;
}

const IN_TOTO = 'application/vnd.in-toto+json';
const DSSE_LAYER = 'application/vnd.dsse.envelope.v1+json';

const bytes = z.string().transform((text) => Buffer.from(text, 'base64'));
const envelopeSchema = z.object({
  payloadType: z.literal(IN_TOTO),
  payload: bytes,
  signatures: z.tuple([z.object({ sig: bytes })], z.unknown()),
});
const promiseSchema = z.object({
  SignedEntryTimestamp: bytes,
  Payload: z.object({ body: bytes, integratedTime: z.int(), logIndex: z.int(), logID: z.string() }),
});
const entryKindSchema = z.object({ kind: z.string(), apiVersion: z.string() });
const timestampSchema = z.object({ SignedRFC3161Timestamp: bytes });

function logEntryIn(annotation: string): TransparencyLogEntry {
  const { SignedEntryTimestamp, Payload } = parseJson("the signature's log entry", promiseSchema, annotation);
  const { kind, apiVersion } = parseJson("the signature's log entry", entryKindSchema, Payload.body);
  return {
    logIndex: String(Payload.logIndex),
    logId: { keyId: Buffer.from(Payload.logID, 'hex') },
    kindVersion: { kind, version: apiVersion },
    integratedTime: String(Payload.integratedTime),
    inclusionPromise: { signedEntryTimestamp: SignedEntryTimestamp },
    inclusionProof: undefined,
    canonicalizedBody: Payload.body,
  };
}

/** A layer of a `.sig` or `.att` manifest. */
export function evidenceInLayer({ mediaType, annotations }: Descriptor, content: Buffer): Evidence {
  const [certificate, chain, logged, stamped] = ['certificate', 'chain', 'bundle', 'rfc3161timestamp'].map(
    (name) => annotations?.[`dev.sigstore.cosign/${name}`],
  );
  const common = {
    layout: 'tag' as const,
    certificates: certificate ? certificatesIn("the signature's certificate", `${certificate}\n${chain ?? ''}`) : [],
    logEntries: logged ? [logEntryIn(logged)] : [],
    timestamps: stamped ? [parseJson('the signed timestamp', timestampSchema, stamped).SignedRFC3161Timestamp] : [],
  };
  if (mediaType !== DSSE_LAYER) {
    const signature = Buffer.from(annotations?.['dev.cosignproject.cosign/signature'] ?? '', 'base64');
    return { ...common, isStatement: false, payload: content, signed: content, signature };
  }
  const { payload, signatures } = parseJson("the attestation's envelope", envelopeSchema, content);
  const signed = dsse.preAuthEncoding(IN_TOTO, payload);
  return { ...common, isStatement: true, payload, signed, signature: signatures[0].sig, envelope: content };
}

export function evidenceInBundle(content: Buffer): Evidence {
  const json = parseJson('the bundle', z.unknown(), content);
  return reading('the bundle is malformed', () => {
    const { content: body, verificationMaterial: material } = bundleFromJSON(json);
    if (body.$case !== 'dsseEnvelope' || body.dsseEnvelope.payloadType !== IN_TOTO)
      throw new Refusal('the bundle holds no in-toto statement');
    const { payload, signatures } = body.dsseEnvelope;
    const signer = material.content;
    const chain = signer.$case === 'x509CertificateChain' ? signer.x509CertificateChain.certificates : [];
    return {
      layout: 'bundle',
      isStatement: true,
      payload,
      signed: dsse.preAuthEncoding(IN_TOTO, payload),
      signature: signatures[0]?.sig ?? Buffer.alloc(0),
      certificates: (signer.$case === 'certificate' ? [signer.certificate] : chain).map(
        ({ rawBytes }) => new X509Certificate(rawBytes),
      ),
      logEntries: material.tlogEntries,
      timestamps: material.timestampVerificationData?.rfc3161Timestamps.map((each) => each.signedTimestamp) ?? [],
    };
  });
}
