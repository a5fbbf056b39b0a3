import { describeObject } from '@reeve/api';
import { accessesTo, deleteRuleOf, describeObstacle, listedKinds, timetableOf, versionsByKind } from '@reeve/deletion';
import { AccountAccess, describeAccess } from '@reeve/kube';
import { DELETING_KINDS, toStoredPolicy, type StoredPolicy } from '@reeve/policies';
import { counted } from '../../output.ts';
import { fault, warning, type Check, type Finding, type Patient } from '../check.ts';
import { sharedAccount } from '../deployments.ts';
import { grantCommand, localGrantCommand } from '../grant-command.ts';
import { readLeases } from '../leases.ts';
import { listIfServed } from '../stored-policies.ts';

/** Longer than a run that keeps failing is tried again. */
const OVERDUE_MS = 600_000;

export async function* examineSchedule(
  policy: StoredPolicy,
  account: string,
  { kube, names }: Patient,
): AsyncGenerator<Finding> {
  const rule = deleteRuleOf(policy.compiled);
  if (!rule) return;
  const { namespace } = policy.ref;
  const subject = describeObject(policy.ref);
  const { lastRun, nextRun = Infinity } = timetableOf(policy);
  if (lastRun === undefined && nextRun === Infinity)
    yield warning(`${subject} will never run: its schedule names no time after its creation`, 'correct the policy');
  if (nextRun < Date.now() - OVERDUE_MS) {
    const problem = `${subject} was due at ${new Date(nextRun).toISOString()}, and has not finished a run since`;
    yield warning(problem, 'see whether it is paused or held for Kyverno, and then the log of cleanup');
  }
  const access = new AccountAccess(kube, names.namespace, account);
  const kinds = await listedKinds(rule, namespace !== undefined, kube.discovery);
  for (const kind of kinds)
    if (kind.obstacle) yield warning(`${subject}: ${describeObstacle(kind)}`, 'correct the policy');
  for (const [served] of versionsByKind(kinds)) {
    const missing = await access.missing(accessesTo(rule, served, namespace));
    if (missing.length === 0) continue;
    // The right to delete in every namespace could also put everyone's TTL labels into effect.
    const grant =
      namespace === undefined
        ? grantCommand(missing, 'cleanup', names.install)
        : localGrantCommand(missing, namespace, account, names);
    yield fault(`for ${subject}, ${account} may not ${describeAccess(missing)}`, grant);
  }
}

/** The service can be switched off, so its absence is a fault only where a policy waits for it. */
export const cleanup: Check = {
  name: 'cleanup',
  async *run(patient) {
    const { kube, names } = patient;
    const objects = (await Promise.all(DELETING_KINDS.map((kind) => listIfServed(kube, kind)))).flat();
    const lease = (await readLeases(patient)).get(names.leases.cleanup);
    if (!lease?.alive && objects.length > 0) {
      yield fault(
        'cleanup has no leader, so no policy or TTL label deletes anything',
        `see that it runs (kubectl -n ${names.namespace} get pods): its log and its /readyz say what it waits for`,
      );
    }
    const account = (await sharedAccount(patient)) ?? names.serviceAccounts.cleanup;
    for (const object of objects) yield* examineSchedule(toStoredPolicy(object), account, patient);
    return `${counted(objects.length, 'schedule')}, and ${lease?.alive ? `the leader is ${lease.holder}` : 'no leader'}`;
  },
};
