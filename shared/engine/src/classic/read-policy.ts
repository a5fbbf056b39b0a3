import {
  parseFields,
  policySchema,
  type ClassicPolicy,
  type GeneratePattern,
  type KubeObject,
  type Parsed,
  type RuleSpec,
} from '@reeve/api';
import { outlineProblem } from '../outline.ts';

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
  const problem = outlineProblem(raw);
  if (problem) return { ok: false, problems: [problem] };
  const parsed = parseFields(policySchema, raw);
  if (!parsed.ok) return parsed;
  const { spec } = parsed.value;
  return { ok: true, value: { ...parsed.value, spec: { ...spec, rules: spec.rules?.map(tidyRule) } } };
}

/** The namespace to which a policy is confined, if it is. */
export function homeOf({ kind, metadata }: ClassicPolicy): string | undefined {
  return kind === 'Policy' ? metadata.namespace || 'default' : undefined;
}
