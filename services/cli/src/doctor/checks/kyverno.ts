import { describeObject } from '@reeve/api';
import { describeProblems, readKyvernoHolds, toStoredPolicy } from '@reeve/policies';
import { warning, type Check } from '../check.ts';
import { listPolicies } from '../stored-policies.ts';

export const kyverno: Check = {
  name: 'kyverno',
  async *run({ kube, signal }) {
    const [background, cleanup] = await Promise.all([
      readKyvernoHolds(kube, 'background', signal),
      readKyvernoHolds(kube, 'cleanup', signal),
    ]);
    if (background.length + cleanup.length === 0) return 'no controller of Kyverno holds a Lease';
    const advice = 'to switch to Reeve, scale that controller to zero, as docs/migrating.md describes';
    for (const { reason } of background) yield warning(`${reason}, so the workers write nothing`, advice);
    for (const { reason } of cleanup) yield warning(`${reason}, so Reeve's cleanup deletes nothing`, advice);

    const stored = (await listPolicies(kube)).map((object) => toStoredPolicy(object));
    const refused = stored.filter(({ compiled }) => !compiled);
    for (const { ref, problems } of refused)
      yield warning(
        `Reeve would refuse ${describeObject(ref)}: ${describeProblems(problems)}`,
        'correct it before you switch',
      );
    return `Kyverno is at work, and Reeve would refuse ${refused.length} of ${stored.length} stored policies`;
  },
};
