import { describeObject } from '@reeve/api';
import { imageChecksOf } from '@reeve/engine';
import { AccountAccess, hasStatus } from '@reeve/kube';
import { toStoredPolicy } from '@reeve/policies';
import { fault, warning, type Check, type Finding, type Patient } from '../check.ts';
import { listPolicies } from '../stored-policies.ts';

type Wanted = { namespace: string; name: string; policy: string; isScanned: boolean };

async function* checkSecret(
  { namespace, name, policy, isScanned }: Wanted,
  { kube, names }: Patient,
): AsyncGenerator<Finding> {
  const what = `the Secret ${namespace}/${name}, which ${policy} names`;
  // Whoever runs the doctor may have no right to know.
  const isThere = await kube
    .metadataOf({ apiVersion: 'v1', kind: 'Secret', namespace, name })
    .catch((error: unknown) => {
      if (hasStatus(error, 403)) return true;
      throw error;
    });
  if (!isThere) yield fault(`${what}, does not exist`, 'create it, or correct the policy');
  const { admission, reports } = names.serviceAccounts;
  for (const account of isScanned ? [admission, reports] : [admission]) {
    const access = { verb: 'get', group: '', resource: 'secrets', namespace, name };
    if ((await new AccountAccess(kube, names.namespace, account).missing([access])).length === 0) continue;
    const role = `${account}:${name}`;
    yield (account === admission ? fault : warning)(
      `${account} may not read ${what}`,
      `kubectl -n ${namespace} create role ${role} --verb=get --resource=secrets --resource-name=${name} && ` +
        `kubectl -n ${namespace} create rolebinding ${role} --role=${role} --serviceaccount=${names.namespace}:${account}`,
    );
  }
}

/** The keys and pull Secrets of image policies. Registries are not tried, since the cluster may see them differently. */
export const images: Check = {
  name: 'images',
  async *run(patient) {
    let policies = 0;
    for (const object of await listPolicies(patient.kube)) {
      const { ref, compiled } = toStoredPolicy(object);
      const checks = compiled?.rules.flatMap((rule) => imageChecksOf(rule) ?? []) ?? [];
      if (checks.length > 0) policies++;
      const secrets = checks
        .flatMap((each) => each.secrets)
        .map(({ namespace = patient.names.namespace, name }) => ({ namespace, name }));
      for (const secret of new Map(secrets.map((each) => [`${each.namespace}/${each.name}`, each])).values())
        yield* checkSecret(
          { ...secret, policy: describeObject(ref), isScanned: compiled?.background ?? false },
          patient,
        );
    }
    return `the Secrets of ${policies} image ${policies === 1 ? 'policy' : 'policies'} asked about`;
  },
};
