import * as z from 'zod';
import { conditionSchema, conditionsSchema } from './condition-schema.ts';
import { freeInCrd } from './free-json.ts';

const text = z.string().optional();
const flag = z.boolean().optional();
const texts = z.array(z.string()).optional();
const textMap = z.record(z.string(), z.string()).optional();

export const registryCredentialsSchema = z.strictObject({
  allowInsecureRegistry: flag.describe('Fall back to plain HTTP.'),
  providers: z.array(z.enum(['default', 'amazon', 'azure', 'google', 'github'])).optional(),
  secrets: texts.describe('Pull Secrets, as NAME or NAMESPACE/NAME.'),
});

const logFields = {
  rekor: z.strictObject({ url: text, pubkey: text, ignoreTlog: flag }).optional(),
  ctlog: z.strictObject({ ignoreSCT: flag, pubkey: text, tsaCertChain: text }).optional(),
};

const signerFields = {
  keys: z
    .strictObject({
      publicKeys: text,
      signatureAlgorithm: z.string().default('sha256'),
      kms: text,
      secret: z.strictObject({ name: z.string(), namespace: z.string() }).optional(),
      ...logFields,
    })
    .optional(),
  certificates: z.strictObject({ cert: text, certChain: text, ...logFields }).optional(),
  keyless: z
    .strictObject({
      issuer: text,
      issuerRegExp: text,
      subject: text,
      subjectRegExp: text,
      roots: text,
      additionalExtensions: textMap,
      ...logFields,
    })
    .optional(),
  annotations: textMap.describe('What the signed payload must hold.'),
  repository: text.describe("Where the signatures are, if not in the image's repository."),
  signatureAlgorithm: z.string().default('sha256'),
};

export type AttestorSpec = z.infer<z.ZodObject<typeof signerFields>> & { attestor?: AttestorSetSpec };
export type AttestorSetSpec = { count?: number; entries?: AttestorSpec[] };

const attestorSetSchema: z.ZodType<AttestorSetSpec> = z.strictObject({
  count: z.int().min(1).optional().describe('How many entries must verify. All of them, if left out.'),
  entries: z
    .array(z.strictObject({ ...signerFields, attestor: freeInCrd(z.lazy(() => attestorSetSchema)).optional() }))
    .optional(),
});

const conditionList = z.array(conditionSchema).optional();

const attestationSchema = z.strictObject({
  name: text.describe('The variable under which `validate` reads the predicate.'),
  type: text,
  predicateType: text.describe('Deprecated: use type.'),
  attestors: z.array(attestorSetSchema).optional(),
  conditions: z.array(z.strictObject({ any: conditionList, all: conditionList })).optional(),
});

export const imageVerificationSchema = z.strictObject({
  type: z.enum(['Cosign', 'SigstoreBundle', 'Notary']).optional(),
  failureAction: z.enum(['Audit', 'Enforce']).optional(),
  imageReferences: texts,
  skipImageReferences: texts,
  attestors: z.array(attestorSetSchema).optional().describe('Who must have signed the image.'),
  attestations: z.array(attestationSchema).optional().describe('Signed statements that the image must have.'),
  validate: z
    .strictObject({ message: text, deny: z.strictObject({ conditions: conditionsSchema.optional() }).optional() })
    .optional(),
  repository: text,
  cosignOCI11: flag,
  mutateDigest: z.boolean().default(true).describe('Add the digest to an image that is named by tag.'),
  verifyDigest: z.boolean().default(true).describe('Refuse an image that has no digest.'),
  required: z.boolean().default(true).describe('Refuse an image that nothing has verified.'),
  useCache: z.boolean().default(true),
  imageRegistryCredentials: registryCredentialsSchema.optional(),
  image: text.describe('Deprecated: use imageReferences.'),
  key: text.describe('Deprecated: use attestors.'),
  roots: text.describe('Deprecated: use attestors.'),
  subject: text.describe('Deprecated: use attestors.'),
  issuer: text.describe('Deprecated: use attestors.'),
  additionalExtensions: textMap.describe('Deprecated: use attestors.'),
  annotations: textMap.describe('Deprecated: use attestors.'),
});

const extractorSchema = z.strictObject({ path: z.string(), value: text, name: text, key: text, jmesPath: text });

export const imageExtractorsSchema = z
  .record(z.string(), z.array(extractorSchema))
  .describe('For each kind, where its images are.');

export type RegistryCredentials = z.infer<typeof registryCredentialsSchema>;
export type AttestationSpec = z.infer<typeof attestationSchema>;
export type ImageVerification = z.infer<typeof imageVerificationSchema>;
export type ImageExtractors = z.infer<typeof imageExtractorsSchema>;
