import { describeObject } from '@reeve/api';
import { servedKinds } from '@reeve/lookups';
import { aggregationLabel } from '@reeve/install';
import type { Discovery } from '@reeve/kube';
import { toStoredPolicy } from '@reeve/policies';
import { AccountAccess, describeAccess, resourceName, type Access } from '../account-access.ts';
import { fault, warning, type Check } from '../check.ts';
import { needsOf, type Need } from '../policy-needs.ts';
import { listPolicies } from '../stored-policies.ts';

type Wanted = Access & Pick<Need, 'role'>;

async function accessesFor({ role, kind, verbs, namespace }: Need, discovery: Discovery): Promise<Wanted[]> {
  return (await servedKinds(discovery, kind)).flatMap(({ group, plural, namespaced, verbs: served }) => {
    const resource = kind.subresource ? `${plural}/${kind.subresource}` : plural;
    return verbs
      .filter((verb) => served.includes(verb))
      .map((verb) => ({ role, verb, group, resource, namespace: namespaced ? namespace : undefined }));
  });
}

/** For one resource, so that following it grants no verb on another. */
function grantCommand(missing: Wanted[], install: string): string {
  const [resource = ''] = missing.map(resourceName);
  const verbs = [...new Set(missing.map(({ verb }) => verb))].sort();
  const role = `${install}:${resource.replace('/', '-')}:${verbs.join('-')}`;
  return (
    `kubectl create clusterrole ${role} --verb=${verbs.join()} --resource=${resource} && ` +
    `kubectl label clusterrole ${role} ${aggregationLabel('background')}=true`
  );
}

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
          grantCommand(lacking, names.install),
        );
      }
    }
    return `the needs of ${policies} ${policies === 1 ? 'policy' : 'policies'} asked about`;
  },
};
