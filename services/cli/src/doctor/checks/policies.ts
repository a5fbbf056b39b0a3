import { describeObject } from '@reeve/api';
import { unservedMatches } from '@reeve/lookups';
import { describeProblems, isDeleting, isReady, readinessOf, toStoredPolicy } from '@reeve/policies';
import { fault, warning, type Check } from '../check.ts';
import { listPolicies } from '../stored-policies.ts';

export const policies: Check = {
  name: 'policies',
  async *run({ kube }) {
    const all = (await listPolicies(kube)).map((object) => toStoredPolicy(object));
    const unready = all.filter((policy) => !isReady(policy));
    for (const policy of unready) {
      const ready = readinessOf(policy);
      const judged = ready?.observedGeneration === policy.generation && typeof ready.message === 'string';
      const cause = describeProblems(policy.problems) || (judged ? String(ready.message) : '');
      yield fault(
        `${describeObject(policy.ref)} is not Ready: ${cause || 'admission has not taken up this version'}`,
        cause ? 'correct the policy, or delete it' : 'see the leaders check. For a new policy this passes in seconds',
      );
    }
    // The cleanup check looks at the kinds of deleting policies.
    for (const { ref, compiled } of all.filter((policy) => !isDeleting(policy.ref))) {
      const unserved = compiled ? await unservedMatches(compiled, kube.discovery) : [];
      if (unserved.length === 0) continue;
      yield warning(
        `${describeObject(ref)} matches what the cluster does not serve: ${unserved.join(', ')}`,
        'correct the name or its group by kubectl api-resources, or install its CRD',
      );
    }
    return `${all.length - unready.length} of ${all.length} Ready`;
  },
};
