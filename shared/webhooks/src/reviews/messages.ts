import type { RuleInput, RuleResult } from '@reeve/engine';
import { isClassic } from '@reeve/policies';
import { formatYaml } from '@reeve/yaml';

// People's tests match on these, so they are Kyverno's to the letter. A webhook serves one family of policies.

const isClassicFamily = (results: readonly RuleResult[]): boolean =>
  results.some(({ policy }) => isClassic(policy.ref));

function groupByPolicy(results: readonly RuleResult[]): [string, RuleResult[]][] {
  const names = [...new Set(results.map(({ policy }) => policy.ref.name))].sort();
  return names.map((name) => [name, results.filter(({ policy }) => policy.ref.name === name)]);
}

export function warningOf({ policy, rule, status, message }: RuleResult): string {
  const { name } = policy.ref;
  if (isClassic(policy.ref)) return `policy ${name}.${rule.name}: ${message}`;
  return `Policy ${name} ${status === 'error' ? 'error' : 'failed'}: ${message}`;
}

export function validationDenial(
  violations: readonly RuleResult[],
  { resource, namespace, name, object }: RuleInput,
): string {
  if (!isClassicFamily(violations)) return violations.map(warningOf).join('; ');
  const byRule = (results: RuleResult[]): Record<string, string> =>
    Object.fromEntries(
      results.map(({ rule, message }): [string, string] => [rule.name, message]).sort(([a], [b]) => (a < b ? -1 : 1)),
    );
  const listing = formatYaml(
    Object.fromEntries(groupByPolicy(violations).map(([policy, own]) => [policy, byRule(own)])),
  );
  const kind = typeof object.kind === 'string' ? object.kind : resource.kind;
  return `\n\nresource ${kind}/${namespace}/${name} was blocked due to the following policies \n\n${listing}`;
}

export function mutationDenial(errors: readonly RuleResult[], { resource, namespace, name }: RuleInput): string {
  if (!isClassicFamily(errors)) {
    const list = errors.map(({ policy, message }) => `Policy ${policy.ref.name}: ${message}`).join(' ');
    return `Resource: ${namespace}/${name}, Kind: ${resource.kind}, Errors: [${list}]`;
  }
  return groupByPolicy(errors)
    .map(([policy, own]) => {
      const rules = own.map(({ rule, message }) => `${rule.name}: ${message}`).join(' ');
      return `mutation policy ${policy} error: failed to apply policy ${policy} rules [${rules}]`;
    })
    .join('; ');
}
