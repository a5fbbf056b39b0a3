import {
  parseFields,
  policySchema,
  type ClassicPolicy,
  type GeneratePattern,
  type KubeObject,
  type Parsed,
  type RuleSpec,
} from '@reeve/api';

const MAX_DEPTH = 100;

function isTooDeep(value: unknown, room = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return room === 0 || Object.values(value).some((member) => isTooDeep(member, room - 1));
}

/** The refusal of a policy that is too deep to be parsed. */
export function depthProblem(raw: KubeObject): (Parsed<never> & { ok: false }) | undefined {
  if (!isTooDeep(raw)) return undefined;
  return { ok: false, problems: [{ path: 'spec', message: `the policy nests more than ${MAX_DEPTH} levels deep` }] };
}

function unlessEmpty<T extends object>(block: T | undefined): T | undefined {
  return block && Object.values(block).some((member) => member !== undefined) ? block : undefined;
}

function tidyPattern<T extends GeneratePattern>(pattern: T): T {
  return { ...pattern, clone: unlessEmpty(pattern.clone), cloneList: unlessEmpty(pattern.cloneList) };
}

/** Go clients write blocks that were left out as `{}`. */
function tidyRule({ generate, mutate, validate, ...rule }: RuleSpec): RuleSpec {
  return {
    ...rule,
    generate: unlessEmpty(generate && { ...tidyPattern(generate), foreach: generate.foreach?.map(tidyPattern) }),
    mutate: unlessEmpty(mutate),
    // That one field has a default, so it is there even in a block that was left empty.
    validate: unlessEmpty({ ...validate, allowExistingViolations: undefined }) && validate,
  };
}

/** Checks the shape of a ClusterPolicy or Policy, and fills in the defaults. */
export function readPolicy(raw: KubeObject): Parsed<ClassicPolicy> {
  const parsed = depthProblem(raw) ?? parseFields(policySchema, raw);
  if (!parsed.ok) return parsed;
  const { spec } = parsed.value;
  return { ok: true, value: { ...parsed.value, spec: { ...spec, rules: spec.rules?.map(tidyRule) } } };
}

/** The namespace to which a policy is confined, if it is. */
export function homeOf({ kind, metadata }: ClassicPolicy): string | undefined {
  return kind === 'Policy' ? metadata.namespace || 'default' : undefined;
}
