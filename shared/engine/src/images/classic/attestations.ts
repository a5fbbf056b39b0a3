import type { AttestationSpec, AttestorSetSpec, Condition, Conditions, ImageVerification } from '@reeve/api';
import { isJsonObject, type JsonObject } from '@reeve/json';
import { compileConditions } from '../../conditions/conditions.ts';
import { recover } from '../../evaluation/evaluation-error.ts';
import type { Evaluator, Frame } from '../../evaluation/frame.ts';
import type { Site } from '../../evaluation/site.ts';
import type { Eventually } from '../../lookups.ts';
import { compileWording } from '../../validate/wording.ts';
import { ask, fieldOf, tally, withKeysApart, type Inquiry, type Trial } from './attestors.ts';

/** Why something is refused, or `undefined` when it is not. */
type Objection = Evaluator<string | undefined>;

const ANYONE: AttestorSetSpec = { entries: [{ signatureAlgorithm: 'sha256' }] };
/** Each one lengthens the chain of variables. */
const MAX_PREDICATE_FIELDS = 1_000;

function raise(objection: Objection, frame: Frame, failure: string): Eventually<string | undefined> {
  return recover(
    () => frame.step('conditions', objection),
    (message) => `${failure}: ${message}`,
  );
}

/** A condition without a message is quoted, or its refusal would give no reason. */
function withMessages(conditions: Conditions): Conditions {
  const worded = (condition: Condition): Condition => {
    const { key, operator, value, message } = condition;
    return {
      ...condition,
      message: message || `${JSON.stringify(key)} ${operator} ${JSON.stringify(value)} does not hold`,
    };
  };
  if (Array.isArray(conditions)) return conditions.map(worded);
  return { any: conditions.any?.map(worded), all: conditions.all?.map(worded) };
}

/** A predicate's fields are variables of its conditions. */
function compileStatementCheck(
  { conditions = [] }: AttestationSpec,
  site: Site,
): (statement: JsonObject, inquiry: Inquiry) => Eventually<string | undefined> {
  const tests = conditions.map((each, i) => compileConditions(withMessages(each), site.at('conditions', i)));
  return ({ predicate, predicateType }, { frame, question }) => {
    if (tests.length === 0) return undefined;
    if (!isJsonObject(predicate)) return 'failed to check attestations: failed to extract predicate from statement';
    const fields = Object.entries(predicate);
    if (fields.length > MAX_PREDICATE_FIELDS)
      return `failed to check attestations: the predicate has more than ${MAX_PREDICATE_FIELDS} fields`;
    const objection: Objection = (inner) => {
      const unmet = tests.map((test) => test(inner)).find(({ holds }) => !holds);
      return (
        unmet &&
        `attestation checks failed for ${question.image} and predicate ${predicateType as string}: ${unmet.message}`
      );
    };
    const seeing = fields.reduce((outer, [name, value]) => outer.bind(name, value ?? null), frame);
    return raise(objection, seeing, 'failed to check attestations');
  };
}

function compileDenial({ validate }: ImageVerification, site: Site): Objection | undefined {
  if (!validate?.deny) return undefined;
  const test = compileConditions(validate.deny.conditions ?? [], site.at('deny', 'conditions'));
  const wordingIn = compileWording(validate.message ?? '', site.at('message'));
  return (frame) => {
    const { holds, message } = test(frame);
    if (!holds) return undefined;
    const own = wordingIn(frame);
    return (
      [typeof own === 'string' && own, message].filter(Boolean).join('; ') || 'validation error: imageVerify failed'
    );
  };
}

/** Checks an entry's `attestations`, and then its `validate`. Gives why the image is refused, if it is. */
export function compileAttestations(
  written: ImageVerification,
  site: Site,
): (inquiry: Inquiry) => Promise<string | undefined> {
  const checks = (written.attestations ?? []).map((each, i) => compileStatementCheck(each, site.at('attestations', i)));
  const denial = compileDenial(written, site.at('validate'));
  return async (inquiry) => {
    const { entry } = inquiry;
    let { frame } = inquiry;
    for (const [i, { name, type = '', attestors = [] }] of (entry.attestations ?? []).entries()) {
      const predicates = new Map<string, JsonObject['predicate']>();
      const trial: Trial = async (attestor, path) => {
        const statements = await ask(inquiry, attestor, type);
        if (typeof statements === 'string') return statements;
        const place = path + fieldOf(attestor, entry);
        // Kyverno's spelling.
        if (statements.length === 0) return `${place}: attestions not found for predicate type ${type}`;
        for (const statement of statements) {
          const objection = await checks[i]?.(statement, inquiry);
          if (objection !== undefined) return `${place}: ${objection}`;
        }
        predicates.set(path, statements[0]?.predicate);
        return undefined;
      };
      for (const [j, set] of (attestors.length > 0 ? attestors : [ANYONE]).entries()) {
        // Without a count, Kyverno asks only the first of an entry's keys for an attestation.
        const { verified, required, reasons } = await tally(
          set.count ? withKeysApart(set) : set,
          `.attestations[${i}].attestors[${j}]`,
          trial,
        );
        if (verified < required)
          return `image attestations verification failed, verifiedCount: ${verified}, requiredCount: ${required}, error: ${reasons}`;
      }
      const [first = ''] = [...predicates.keys()].sort();
      if (name) frame = frame.bind(name, predicates.get(first) ?? null);
    }
    const denied = denial && (await raise(denial, frame, 'failed to check deny conditions'));
    return denied === undefined ? undefined : `validation in verifyImages failed: ${denied}`;
  };
}
