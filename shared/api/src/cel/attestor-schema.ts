import * as z from 'zod';

const text = z.string().optional();
const flag = z.boolean().optional();
const textMap = z.record(z.string(), z.string()).optional();
const valueOrExpression = z.strictObject({ value: text, expression: text }).optional();

const identitySchema = z.strictObject({
  issuer: text,
  issuerRegExp: text,
  subject: text,
  subjectRegExp: text,
  subjectExpression: text,
});

const cosignSchema = z.strictObject({
  key: z.strictObject({ data: text, expression: text, hashAlgorithm: text, kms: text }).optional(),
  certificate: z.strictObject({ cert: valueOrExpression, certChain: valueOrExpression }).optional(),
  keyless: z
    .strictObject({ identities: z.array(identitySchema), roots: text, additionalExtensions: textMap })
    .optional(),
  ctlog: z
    .strictObject({
      url: text,
      rekorPubKey: text,
      ctLogPubKey: text,
      tsaCertChain: text,
      insecureIgnoreTlog: flag,
      insecureIgnoreSCT: flag,
    })
    .optional(),
  source: z
    .strictObject({
      repository: text,
      tagPrefix: text,
      PullSecrets: z.array(z.strictObject({ name: z.string().default('') })).optional(),
    })
    .optional()
    .describe("Where the signatures are, if not in the image's repository."),
  annotations: textMap.describe('What the signed payload must hold.'),
  trustedRoot: valueOrExpression.describe("A Sigstore trusted_root.json, in place of the install's."),
  tuf: z.strictObject({ mirror: text, root: z.strictObject({ data: text, path: text }).optional() }).optional(),
});

export const celAttestorSchema = z.strictObject({
  name: z.string(),
  cosign: cosignSchema.optional(),
  notary: z.strictObject({ certs: valueOrExpression, tsaCerts: valueOrExpression }).optional(),
});

const typed = z.strictObject({ type: z.string() }).optional();

export const celAttestationSchema = z.strictObject({
  name: z.string(),
  intoto: typed.describe('An in-toto statement, by its predicate type.'),
  referrer: typed.describe('An OCI referrer, by its artifact type.'),
});

export type CelAttestor = z.infer<typeof celAttestorSchema>;
export type CelAttestation = z.infer<typeof celAttestationSchema>;
