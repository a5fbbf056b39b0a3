import { X509Certificate } from 'node:crypto';
import { decode, encode, type TagDecoder } from 'cborg';
import * as z from 'zod';
import { parseJson, reading, Refusal } from '../refusal.ts';

/** A Notary Project signature, from either of its two envelopes. None of it has been verified. */
export interface Envelope {
  /** As JOSE names it, such as `PS256`. */
  algorithm: string;
  contentType: string;
  scheme: string;
  /** The headers that a verifier must understand. */
  critical: unknown[];
  expiry: Date | undefined;
  payload: Buffer;
  signed: Uint8Array;
  signature: Buffer;
  certificates: X509Certificate[];
  timestamp: Buffer | undefined;
}

export const SCHEME = 'io.cncf.notary.signingScheme';
export const EXPIRY = 'io.cncf.notary.expiry';
const TIMESTAMP = 'io.cncf.notary.timestampSignature';

const base64 = z.string().transform((text) => Buffer.from(text, 'base64'));
const jwsSchema = z.object({
  protected: z.string(),
  payload: z.string(),
  signature: base64,
  header: z.object({ x5c: z.array(base64), [TIMESTAMP]: base64.optional() }),
});
const jwsHeaderSchema = z.object({
  alg: z.string(),
  cty: z.string(),
  crit: z.array(z.unknown()).default([]),
  [SCHEME]: z.string(),
  [EXPIRY]: z.string().pipe(z.coerce.date()).optional(),
});

function fromJws(content: Buffer): Envelope {
  const jws = parseJson('the JWS envelope', jwsSchema, content);
  const header = parseJson("the JWS envelope's header", jwsHeaderSchema, Buffer.from(jws.protected, 'base64url'));
  return {
    algorithm: header.alg,
    contentType: header.cty,
    scheme: header[SCHEME],
    critical: header.crit,
    expiry: header[EXPIRY],
    payload: Buffer.from(jws.payload, 'base64url'),
    signed: Buffer.from(`${jws.protected}.${jws.payload}`),
    signature: jws.signature,
    certificates: jws.header.x5c.map((der) => new X509Certificate(der)),
    timestamp: jws.header[TIMESTAMP],
  };
}

/** From IANA's COSE registries. */
const COSE_LABELS = { algorithm: 1, critical: 2, contentType: 3, chain: 33 } as const;
const COSE_ALGORITHMS = new Map([
  [-7, 'ES256'],
  [-35, 'ES384'],
  [-36, 'ES512'],
  [-37, 'PS256'],
  [-38, 'PS384'],
  [-39, 'PS512'],
]);
const [EPOCH_TIME, COSE_SIGN1] = [1, 18];

const bytes = z.instanceof(Uint8Array).transform((array) => Buffer.from(array));
const labelled = z
  .map(z.union([z.int(), z.string()]), z.unknown())
  .transform((map): unknown => Object.fromEntries(map));
const coseSchema = z.tuple([
  bytes,
  labelled.pipe(z.object({ [COSE_LABELS.chain]: z.array(bytes), [TIMESTAMP]: bytes.optional() })),
  bytes,
  bytes,
]);
const coseHeaderSchema = labelled.pipe(
  z.object({
    [COSE_LABELS.algorithm]: z.int(),
    [COSE_LABELS.critical]: z.array(z.unknown()).default([]),
    [COSE_LABELS.contentType]: z.string(),
    [SCHEME]: z.string(),
    [EXPIRY]: z.number().optional(),
  }),
);

function decodeCbor(content: Uint8Array): unknown {
  const tags: TagDecoder[] = [];
  tags[EPOCH_TIME] = tags[COSE_SIGN1] = (inner: unknown) => inner;
  return decode(content, { useMaps: true, rejectDuplicateMapKeys: true, tags });
}

function fromCose(content: Buffer): Envelope {
  const [protectedBytes, open, payload, signature] = coseSchema.parse(decodeCbor(content));
  const header = coseHeaderSchema.parse(decodeCbor(protectedBytes));
  const expiry = header[EXPIRY];
  return {
    algorithm: COSE_ALGORITHMS.get(header[COSE_LABELS.algorithm]) ?? String(header[COSE_LABELS.algorithm]),
    contentType: header[COSE_LABELS.contentType],
    scheme: header[SCHEME],
    critical: header[COSE_LABELS.critical],
    expiry: expiry === undefined ? undefined : new Date(expiry * 1000),
    payload,
    signed: encode(['Signature1', protectedBytes, new Uint8Array(), payload]),
    signature,
    certificates: open[COSE_LABELS.chain].map((der) => new X509Certificate(der)),
    timestamp: open[TIMESTAMP],
  };
}

export function readEnvelope(mediaType: string, content: Buffer): Envelope {
  return reading('the signature envelope is malformed', () => {
    if (mediaType === 'application/jose+json') return fromJws(content);
    if (mediaType === 'application/cose') return fromCose(content);
    throw new Refusal(`signature envelope format with media type "${mediaType}" is not supported`);
  });
}
