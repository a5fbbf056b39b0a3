import { describeObject } from '@reeve/api';
import { AccountAccess, describeAccess, type Access, type Discovery } from '@reeve/kube';
import { toStoredPolicy, type StoredPolicy } from '@reeve/policies';
import { isScanned, REPORT_SHARDS, reportedPolicyOf, scannableKinds } from '@reeve/reporting';
import { counted } from '../../output.ts';
import { warning, type Check, type Patient } from '../check.ts';
import { readDeployments } from '../deployments.ts';
import { grantCommand } from '../grant-command.ts';
import { readLeases } from '../leases.ts';
import { listPolicies } from '../stored-policies.ts';

/** `undefined` when there are no Deployments to tell by, as under `reeve dev`. */
async function isDeployed(patient: Patient): Promise<boolean | undefined> {
  const containers = (await readDeployments(patient)).flatMap((deployment) => deployment.containers);
  const services = containers.filter(({ args }) => args[0] === 'run');
  if (services.length === 0) return undefined;
  return services.some(
    ({ args, env }) =>
      ['reports', 'all'].includes(args[1] ?? '') &&
      !env.some(({ name, value }) => name === 'REEVE_ENABLE_REPORTING' && !value),
  );
}

/** Scans watch a kind in every namespace, whichever of them a policy covers. */
async function accessesToScan(stored: StoredPolicy, discovery: Discovery): Promise<Access[]> {
  const policy = reportedPolicyOf(stored);
  const selectors =
    policy?.rules.filter((rule) => isScanned(policy, rule)).flatMap(({ matcher }) => matcher.kinds) ?? [];
  const kinds = await Promise.all(selectors.map((selector) => scannableKinds(discovery, selector)));
  return kinds
    .flat()
    .flatMap(({ group, plural }) => ['get', 'list', 'watch'].map((verb) => ({ verb, group, resource: plural })));
}

/** Nothing is enforced any less without reports, so what it finds are warnings. */
export const reports: Check = {
  name: 'reports',
  async *run(patient) {
    const { kube, names } = patient;
    const leases = await readLeases(patient);
    if (!((await isDeployed(patient)) ?? leases.has(names.leases.reportShard(0)))) return 'switched off';
    const holders = Array.from(
      { length: REPORT_SHARDS },
      (_, shard) => leases.get(names.leases.reportShard(shard))?.holder,
    );
    const alive = holders.filter((holder) => holder && leases.get(names.leases.reporter(holder))?.alive);
    if (alive.length < REPORT_SHARDS) {
      yield warning(
        `no live replica holds ${REPORT_SHARDS - alive.length} of the ${REPORT_SHARDS} shards, so their reports are not kept up to date`,
        `see that the reports service is ready (kubectl -n ${names.namespace} get pods). During a handover this passes in seconds`,
      );
    }
    const account = new AccountAccess(kube, names.namespace, names.serviceAccounts.reports);
    for (const stored of (await listPolicies(kube)).map((object) => toStoredPolicy(object))) {
      const missing = await account.missing(await accessesToScan(stored, kube.discovery));
      if (missing.length === 0) continue;
      yield warning(
        `to scan for ${describeObject(stored.ref)}, ${names.serviceAccounts.reports} would have to ${describeAccess(missing)}`,
        grantCommand(missing, 'reports', names.install),
      );
    }
    return `${alive.length} of ${REPORT_SHARDS} shards held, by ${counted(new Set(alive).size, 'replica')}`;
  },
};
