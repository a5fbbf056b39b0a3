import type { JsonObject } from '@reeve/json';
import * as z from 'zod';
import { parseObject } from '../metadata.ts';
import { parseJson, reading, Refusal } from '../refusal.ts';
import type { Evidence } from './evidence.ts';

const annotationsSchema = z.record(z.string(), z.unknown()).nullish();
const simpleSigningSchema = z.object({
  critical: z.object({ image: z.object({ 'docker-manifest-digest': z.string() }) }),
  optional: annotationsSchema,
});
const statementSchema = z.object({
  predicateType: z.string(),
  subject: z.array(z.object({ digest: z.record(z.string(), z.string()), annotations: annotationsSchema })),
});

/** What a signature says of an image. */
export interface Claim {
  annotations: Record<string, unknown>;
  statement?: JsonObject;
}

function aboutAnother(claimed: string[], digest: string): Refusal {
  const others = claimed.slice(0, 3).join(', ');
  return new Refusal(
    `invalid or missing digest in claim: the signature is for another image, ${others}, not ${digest}`,
  );
}

/** Refuses a signature that is about some other image than `digest`. */
export function claimIn({ isStatement, payload }: Evidence, digest: string): Claim {
  if (!isStatement) {
    const { critical, optional } = parseJson('the signed payload', simpleSigningSchema, payload);
    const claimed = critical.image['docker-manifest-digest'];
    if (claimed !== digest) throw aboutAnother([claimed], digest);
    return { annotations: optional ?? {} };
  }
  const statement = parseObject('the statement', payload);
  const { subject } = reading('the statement is malformed', () => statementSchema.parse(statement));
  const digestsOf = (each: (typeof subject)[number]): string[] =>
    Object.entries(each.digest).map((pair) => pair.join(':'));
  const own = subject.find((each) => digestsOf(each).includes(digest));
  if (!own) throw aboutAnother(subject.flatMap(digestsOf), digest);
  return { annotations: own.annotations ?? {}, statement };
}
