import { describeObject } from '@reeve/api';
import { describeProblems, isReady, readinessOf, toStoredPolicy } from '@reeve/policies';
import { fault, type Check } from '../check.ts';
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
    return `${all.length - unready.length} of ${all.length} Ready`;
  },
};
