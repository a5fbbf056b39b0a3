import type { ClassicPolicy } from '@reeve/api';
import { isJsonObject, ownValue, type Json } from '@reeve/json';
import type { FieldPath, PolicyProblem } from './rule.ts';

/** Everything that Kyverno runs and Reeve does not. A policy that uses any of it is refused, never half enforced. */
const UNSUPPORTED = {
  /** Paths below `spec`. `*` stands for each item of a list, and `a|b` for either name. */
  fields: [
    'rules.*.validate.assert|manifests|cel',
    'rules.*.verifyImages',
    'rules.*.imageExtractors',
    'rules.*.celPreconditions',
    'rules.*.match|exclude.roles|clusterRoles',
    'rules.*.match|exclude.any|all.*.roles|clusterRoles',
    'webhookConfiguration.matchConditions',
  ],
  ruleTypes: ['mutate without targets'],
  contextSources: ['imageRegistry', 'globalReference', 'apiCall.service'],
  variables: ['request.roles', 'request.clusterRoles'],
  patchDirectives: ['$retainKeys', '$setElementOrder', '$deleteFromPrimitiveList'],
};

function refusal(feature: string): string {
  return `${feature} is not supported by Reeve yet`;
}

function findFields(value: Json | undefined, [step, ...rest]: string[], path: string): PolicyProblem[] {
  if (value === undefined) return [];
  if (step === undefined) {
    const isEmpty = typeof value === 'object' && Object.keys(value ?? {}).length === 0;
    return isEmpty ? [] : [{ path, message: refusal(path.slice(path.lastIndexOf('.') + 1)) }];
  }
  if (Array.isArray(value)) return value.flatMap((item, i) => findFields(item, rest, `${path}[${i}]`));
  if (!isJsonObject(value)) return [];
  return step.split('|').flatMap((name) => findFields(ownValue(value, name), rest, `${path}.${name}`));
}

export function unsupportedFields({ spec }: ClassicPolicy): PolicyProblem[] {
  const ruleTypes = (spec.rules ?? []).flatMap(({ mutate }, i) => {
    const type = mutate && (mutate.targets?.length ? 'mutate with targets' : 'mutate without targets');
    const refused = type !== undefined && UNSUPPORTED.ruleTypes.includes(type);
    return refused ? [{ path: `spec.rules[${i}].mutate`, message: refusal(type) }] : [];
  });
  return [...UNSUPPORTED.fields.flatMap((field) => findFields(spec, field.split('.'), 'spec')), ...ruleTypes];
}

/** Why a context entry's source, such as `apiCall.service`, is refused, if it is. */
export function unsupportedSource(source: string): string | undefined {
  return UNSUPPORTED.contextSources.includes(source) ? refusal(source) : undefined;
}

export function unsupportedVariable(read: FieldPath): string | undefined {
  const variable = read.slice(0, 2).join('.');
  return UNSUPPORTED.variables.includes(variable) ? refusal(variable) : undefined;
}

export function unsupportedDirective(key: string): string | undefined {
  const directive = UNSUPPORTED.patchDirectives.find((name) => key.startsWith(name));
  return directive && refusal(directive);
}
