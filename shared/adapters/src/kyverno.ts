import { compileSelector, type LabelSelector } from '@reeve/api';
import type { Place } from '@reeve/constraints';
import type { CompiledPolicy, Rule } from '@reeve/engine';
import { isJsonObject, memberAt, type Json, type JsonObject } from '@reeve/json';
import { describeProblems, isClassic, isDeleting, POLICY_KINDS } from '@reeve/policies';
import { digest, distinct, type Adapter, type Draft, type Surroundings } from './adapter.ts';
import { admissionReach, describeTargets, inputOf, lookupsIn, type Gate } from './admission-reach.ts';
import { readSelector } from './selection.ts';
import { admissionTraits, CHECK_HINT, STRENGTHS, type Strength } from './strength.ts';

const RULE_TYPES = {
  validate: { verb: 'checks', hint: CHECK_HINT },
  verifyImages: { verb: 'verifies the images of', hint: 'Use an image that is signed as the policy requires.' },
  mutate: { verb: 'changes', hint: 'Run reeve check on the manifest to see what it changes.' },
  generate: { verb: 'makes objects in answer to', hint: 'Change what it generates in the policy, and not by hand.' },
};
type RuleType = keyof typeof RULE_TYPES;

/** It is not enforced yet, but its failures are reported, which is often the step before. */
const AUDITED: Strength = { ...STRENGTHS.audit, severity: 'Warning' };
const ANY_RESOURCE = { group: '', version: '', kind: '', plural: '', subresource: '' };
const NOWHERE: Place = { name: '', labels: {} };

function typeOf([rule]: readonly Rule[]): RuleType {
  if (rule?.action.type === 'validate') return rule.action.images ? 'verifyImages' : 'validate';
  return rule?.action.type === 'generate' ? 'generate' : 'mutate';
}

function strengthIn(place: Place, policy: CompiledPolicy, rules: readonly Rule[]): Strength {
  const check = rules.map(({ action }) => action).find((action) => action.type === 'validate');
  if (!check) {
    const effect = rules[0]?.action.type === 'generate' ? 'generate' : 'mutate';
    return { effect, severity: 'Info', mode: effect };
  }
  const enforcement = check.enforcement(inputOf(ANY_RESOURCE, place.name, 'CREATE'), lookupsIn(place));
  if (!policy.admission || enforcement instanceof Promise) return AUDITED;
  if (enforcement.deny) return STRENGTHS.deny;
  return enforcement.warn ? STRENGTHS.warn : AUDITED;
}

/** The install's resource filters and webhook selectors keep every policy away from what they name. */
function gateOf(surroundings: Surroundings): Gate {
  const configuration = surroundings.configuration();
  const isWatched = compileSelector(configuration.webhooks.namespaceSelector ?? {});
  const { exemptNamespaces } = surroundings.names;
  return (input, { name, labels }) =>
    !exemptNamespaces.includes(name) && isWatched(labels) && !configuration.isFiltered(input);
}

/** The first selector of this name in a classic `match` or in `matchConstraints`, to describe the rule by. */
function firstSelector(written: Json | undefined, ...fields: string[]): LabelSelector | undefined {
  const match = memberAt(written, 'match');
  const filters = [match, memberAt(match, 'any'), memberAt(match, 'all')].flat();
  const holders = [memberAt(written, 'matchConstraints'), ...filters.map((filter) => memberAt(filter, 'resources'))];
  return holders
    .flatMap((holder) => fields.map((field) => readSelector(memberAt(holder, field)).selector))
    .find(Boolean);
}

function messageOf(written: Json | undefined): string | undefined {
  const [validation] = [memberAt(written, 'validations')].flat();
  const message = memberAt(written, 'validate', 'message') ?? memberAt(validation, 'message');
  return typeof message === 'string' ? message : undefined;
}

/** `rules` are one that was written, and those that autogen made of it. */
function draftOf(
  policy: CompiledPolicy,
  rules: readonly Rule[],
  written: Json | undefined,
  surroundings: Surroundings,
): Draft {
  const ruleType = typeOf(rules);
  const home = policy.ref.namespace;
  const { reach, resourceTargets } = admissionReach(
    rules.map(({ matcher }) => [matcher]),
    { served: surroundings.served(), home, gate: gateOf(surroundings) },
  );
  const traitsIn = (place: Place): ReturnType<typeof admissionTraits> =>
    admissionTraits('kyverno', strengthIn(place, policy, rules));
  const usual = traitsIn(NOWHERE);
  const validationMessage = messageOf(written);
  const { resourceFilters, webhooks } = surroundings.configuration();
  return {
    ...usual,
    revision: `${policy.generation}.${digest([rules.length, resourceFilters, webhooks])}`,
    summary: `It ${RULE_TYPES[ruleType].verb} ${describeTargets(resourceTargets)}.`,
    particulars: validationMessage,
    remediationHint: RULE_TYPES[ruleType].hint,
    affectedNamespaces: distinct(rules.flatMap(({ matcher }) => matcher.namespaces ?? [])),
    namespaceSelector: firstSelector(written, 'namespaceSelector'),
    workloadSelector: firstSelector(written, 'selector', 'objectSelector'),
    resourceTargets,
    reach: { ...reach, strengthIn: traitsIn },
    details: {
      ruleType,
      action:
        ruleType === 'validate' || ruleType === 'verifyImages'
          ? usual.effect === 'deny'
            ? 'Enforce'
            : 'Audit'
          : undefined,
      operations: distinct(rules.flatMap(({ matcher }) => matcher.operations)),
      validationMessage,
    },
  };
}

function writtenRules({ rules }: JsonObject): JsonObject[] {
  return Array.isArray(rules) ? rules.filter(isJsonObject) : [];
}

/** Both families, from the policies as the engine compiled them. One record for each classic rule, or CEL policy. */
export const kyverno: Adapter = {
  name: 'kyverno',
  claims: POLICY_KINDS.filter((kind) => !isDeleting(kind)).map(({ definition }) => definition),
  isContextual: true,
  parse(object, surroundings) {
    const stored = surroundings.storedPolicy(object);
    if (!stored) return [];
    const { compiled: policy, problems, spec } = stored;
    if (!policy) throw new Error(describeProblems(problems));
    if (policy.mode === 'JSON') return [];
    if (!isClassic(policy.ref)) return [draftOf(policy, policy.rules, spec, surroundings)];
    const originOf = (rule: Rule): string => rule.madeFrom ?? rule.name;
    return distinct(policy.rules.map(originOf)).map((part) => {
      const rules = policy.rules.filter((rule) => originOf(rule) === part);
      const written = writtenRules(spec).find(({ name }) => name === part);
      return { ...draftOf(policy, rules, written, surroundings), name: `${policy.ref.name}/${part}`, part };
    });
  },
};
