import type { KubeObject } from '@reeve/api';
import type { CompiledPolicy } from '@reeve/engine';
import { aggregationLabel, type InstallNames } from '@reeve/install';
import { AccountAccess, describeAccess, type KubeClient } from '@reeve/kube';
import { accessesFor, isClassic, needsOf, type Need } from '@reeve/policies';

export interface PermissionFindings {
  /** The workers could not write what a classic rule is there to write. Kyverno refuses no CEL policy for that. */
  refusals: string[];
  warnings: string[];
}

const writes = ({ role, verbs }: Need): boolean =>
  role === 'targets' || (role === 'outputs' && verbs.includes('create'));

function describe({ kind: { group, version, kind, subresource }, namespace }: Need): string {
  const parts = [group, version, kind, subresource].filter((part) => part !== '' && part !== '*');
  return `resource ${parts.join('/')}${namespace ? ` in namespace ${namespace}` : ''}`;
}

/** Asks the API server whether the workers may do what the policy's generate and mutateExisting rules need. */
export async function checkPermissions(
  object: KubeObject,
  policy: CompiledPolicy,
  { kube, names }: { kube: KubeClient; names: InstallNames },
): Promise<PermissionFindings> {
  const account = new AccountAccess(kube, names.namespace, names.serviceAccounts.background);
  const user = names.backgroundUser;
  const answers = await Promise.all(
    needsOf(object, policy).map(async (need) => ({
      need,
      missing: await account.missing(await accessesFor(need, kube.discovery)),
    })),
  );
  const lacking = answers.filter(({ missing }) => missing.length > 0);
  if (lacking.length === 0) return { refusals: [], warnings: [] };
  const refusals = lacking
    .filter(({ need }) => isClassic(policy.ref) && writes(need))
    .map(({ need, missing }) => {
      const preface =
        need.role === 'targets'
          ? `auth check fails, additional privileges are required for the service account '${user}': `
          : '';
      return `${preface}${user} requires permissions ${missing.map(({ verb }) => verb).join()} for ${describe(need)}`;
    });
  const advice = `grant that with a ClusterRole labelled ${aggregationLabel('background')}=true`;
  const all = describeAccess(lacking.flatMap(({ missing }) => missing));
  return {
    refusals: [...new Set(refusals)],
    warnings: [`${names.serviceAccounts.background} may not ${all}: ${advice}`],
  };
}
