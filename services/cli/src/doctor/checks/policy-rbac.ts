import { describeObject } from '@reeve/api';
import { AccountAccess, describeAccess, resourceName } from '@reeve/kube';
import { accessesFor, needsOf, toStoredPolicy } from '@reeve/policies';
import { fault, warning, type Check } from '../check.ts';
import { grantCommand } from '../grant-command.ts';
import { listPolicies } from '../stored-policies.ts';

export const policyRbac: Check = {
  name: 'policy-rbac',
  async *run({ kube, names }) {
    const account = new AccountAccess(kube, names.namespace, names.serviceAccounts.background);
    let policies = 0;
    for (const object of await listPolicies(kube)) {
      const { ref, compiled } = toStoredPolicy(object);
      if (!compiled) continue;
      policies++;
      const wanted = await Promise.all(needsOf(object, compiled).map((need) => accessesFor(need, kube.discovery)));
      const missing = await account.missing(wanted.flat());
      for (const resource of new Set(missing.map(resourceName))) {
        const lacking = missing.filter((each) => resourceName(each) === resource);
        const roles = [...new Set(lacking.map(({ role }) => role))].join(' and ');
        // The reconciler polls what it may not watch.
        const level = lacking.every(({ verb }) => verb === 'watch') ? warning : fault;
        yield level(
          `for the ${roles} of ${describeObject(ref)}, ${names.serviceAccounts.background} may not ${describeAccess(lacking)}`,
          grantCommand(lacking, 'background', names.install),
        );
      }
    }
    return `the needs of ${policies} ${policies === 1 ? 'policy' : 'policies'} asked about`;
  },
};
