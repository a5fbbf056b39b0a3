import { imageVerificationSchema, parseFields, type ImageVerification } from '@reeve/api';
import { describeProblems } from '../../describe-problems.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { Frame } from '../../evaluation/frame.ts';
import type { Site } from '../../evaluation/site.ts';
import { compileValue, mapTemplate } from '../../variables/template.ts';
import { attestorsOf } from './current-form.ts';

/** The fields that narrow who may sign, and that narrow nothing when empty. Those that have a value, by their place. */
function restrictionsOf(entry: ImageVerification): string[] {
  const ofAttestors = attestorsOf(entry).flatMap(({ keyless = {}, certificates = {} }, i) => {
    const { issuer, issuerRegExp, subject, subjectRegExp, roots } = keyless;
    const fields = Object.entries({ issuer, issuerRegExp, subject, subjectRegExp, roots, cert: certificates.cert });
    return fields.flatMap(([name, value]) => (value ? `the ${name} of attestor ${i + 1}` : []));
  });
  return entry.roots ? ['roots', ...ofAttestors] : ofAttestors;
}

/** Substitutes an entry's variables. Conditions are evaluated later, when the statements that they read are at hand. */
export function compileRendering(entry: ImageVerification, site: Site): (frame: Frame) => ImageVerification {
  const attestations = entry.attestations?.map((each) => ({ ...each, conditions: undefined }));
  const written = restrictionsOf(entry);
  return mapTemplate(compileValue({ ...entry, attestations, validate: undefined }, site), (rendered) => {
    const parsed = parseFields(imageVerificationSchema, rendered);
    if (!parsed.ok) throw new EvaluationError(`failed to substitute variables: ${describeProblems(parsed.problems)}`);
    const kept = restrictionsOf(parsed.value);
    const lost = written.find((each) => !kept.includes(each));
    if (lost === undefined) return parsed.value;
    throw new EvaluationError(`failed to substitute variables: ${lost} came out empty, which would let others sign`);
  });
}
