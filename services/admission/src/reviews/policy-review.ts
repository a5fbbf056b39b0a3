import type { KubeObject } from '@reeve/api';
import { kindLookups, servedKinds } from '@reeve/lookups';
import { checkPolicyScopes, checkPolicyUpdate, compilePolicy, type CompiledPolicy } from '@reeve/engine';
import { jsonEquals } from '@reeve/json';
import type { Discovery } from '@reeve/kube';
import { coversExisting, describeProblems, isGenerateRule, runsWithoutRequest } from '@reeve/policies';
import { allow, deny, type Reviewer } from './answer.ts';

/** What is legal, but will not do what its author probably expects. */
async function surprisesIn(policy: CompiledPolicy, discovery: Discovery): Promise<string[]> {
  const warnings: string[] = [];
  for (const rule of policy.rules) {
    for (const selector of [...rule.matcher.kinds, ...(isGenerateRule(rule) ? rule.action.outputKinds : [])]) {
      const served = await servedKinds(discovery, selector);
      if (served.length === 0) warnings.push(`rule ${rule.name}: the cluster serves no kind ${selector.kind}`);
    }
    if (coversExisting(rule) && !runsWithoutRequest(rule)) {
      warnings.push(`rule ${rule.name} needs an admission request, so it is not applied to existing resources`);
    }
  }
  return warnings;
}

/** Refuses a policy that is wrong, or that asks for something that Reeve does not run. */
export function reviewPolicies(discovery: Discovery): Reviewer {
  return async ({ object, oldObject }) => {
    // A stored policy that Reeve would refuse can still be labelled, and have its finalizers removed.
    if (!object || (oldObject && jsonEquals(object.spec, oldObject.spec))) return allow();
    const policy = object as KubeObject;
    const compilation = compilePolicy(policy);
    if (!compilation.ok) return deny(describeProblems(compilation.problems));

    const update = oldObject ? checkPolicyUpdate(oldObject as KubeObject, policy) : { problems: [], warnings: [] };
    const problems = [...update.problems, ...(await checkPolicyScopes(policy, kindLookups(discovery)))];
    if (problems.length > 0) return deny(describeProblems(problems));
    return allow([...update.warnings, ...(await surprisesIn(compilation.policy, discovery))]);
  };
}
