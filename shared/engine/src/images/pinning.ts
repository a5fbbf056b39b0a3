import { isJsonObject, memberAt, type JsonObject } from '@reeve/json';
import { after } from '../evaluation/eventually.ts';
import type { Eventually } from '../lookups.ts';
import { applyOperation } from '../patch/json-operation.ts';
import type { Candidate, ReviewContext, RuleResult } from '../review/review.ts';
import { validateObject } from '../review/validate-object.ts';
import type { ImageChecks, Pin, Rule, RuleInput, ValidateAction } from '../rule.ts';

/** For people and their tools. Anyone can write it too, so nothing in Reeve reads it. */
const OUTCOMES_ANNOTATION = 'kyverno.io/verify-images';
const WORST_LAST = ['skip', 'pass', 'fail'];

export interface Pinning {
  /** `input.object` itself when nothing changed. */
  object: JsonObject;
  /** The `rule` of each is the one that was given. */
  results: RuleResult[];
}

export function imageChecksOf({ action }: Rule): ImageChecks | undefined {
  return action.type === 'validate' ? action.images : undefined;
}

export const pinsImages = (rule: Rule): boolean => imageChecksOf(rule)?.pin !== undefined;

function withOutcomes(object: JsonObject, pins: readonly Pin[]): JsonObject {
  const outcomes = pins
    .flatMap(({ outcome }) => outcome ?? [])
    .sort((a, b) =>
      a.image === b.image ? WORST_LAST.indexOf(a.status) - WORST_LAST.indexOf(b.status) : a.image < b.image ? -1 : 1,
    );
  const { metadata } = object;
  if (outcomes.length === 0 || !isJsonObject(metadata)) return object;
  const text = JSON.stringify(Object.fromEntries(outcomes.map(({ image, status }) => [image, status])));
  if (memberAt(metadata, 'annotations', OUTCOMES_ANNOTATION) === text) return object;
  const annotations = isJsonObject(metadata.annotations) ? metadata.annotations : {};
  return { ...object, metadata: { ...metadata, annotations: { ...annotations, [OUTCOMES_ANNOTATION]: text } } };
}

function pinPolicy(
  candidate: Candidate,
  input: RuleInput,
  context: ReviewContext,
  pins: Pin[],
): Eventually<RuleResult[]> {
  const originals = new Map<Rule, Rule>();
  for (const rule of candidate.rules) {
    const { action } = rule;
    const pin = imageChecksOf(rule)?.pin;
    if (!pin || action.type !== 'validate') continue;
    const evaluate: ValidateAction['evaluate'] = async (_, lookups, waivers) => {
      const pinned = await pin(input, lookups, waivers);
      pins.push(...pinned.pins);
      return pinned.verdict;
    };
    originals.set({ ...rule, action: { ...action, evaluate } }, rule);
  }
  return after(validateObject({ ...candidate, rules: [...originals.keys()] }, input, context), (results) =>
    results.map((result) => ({ ...result, rule: originals.get(result.rule) ?? result.rule })),
  );
}

/**
 * What image rules do while an object can still be changed: they add digests to its images. The candidates run side by
 * side. This proves nothing to the validation that follows, which judges the final object for itself.
 */
export async function pinImages(
  candidates: readonly Candidate[],
  input: RuleInput,
  context: ReviewContext,
): Promise<Pinning> {
  const pins: Pin[] = [];
  const results = await Promise.all(candidates.map(async (candidate) => pinPolicy(candidate, input, context, pins)));
  const pinned = pins.reduce(
    (object, { pointer: path, image: value }) =>
      value === undefined ? object : (applyOperation(object, { op: 'replace', path, value }) as JsonObject),
    input.object,
  );
  return { object: input.resource.subresource === '' ? withOutcomes(pinned, pins) : pinned, results: results.flat() };
}
