import { describeObject, refOf, type ObjectRef } from '@reeve/api';
import { deleteRuleOf, type SweepObserver, type Trouble } from '@reeve/deletion';
import type { EventRecorder } from '@reeve/events';
import { policyObjectRef, type StoredPolicy } from '@reeve/policies';
import { boundedSeries, type Metrics, type Runtime } from '@reeve/runtime';
import { totalsFor } from './totals.ts';
import { boundTroubleEvents } from './trouble-events.ts';

type Count = (
  policy: StoredPolicy,
  outcome: 'deleted' | 'errors',
  served: Trouble['served'],
  namespace?: string,
) => void;

const isCleanup = ({ ref }: StoredPolicy): boolean => ref.kind.endsWith('CleanupPolicy');
const pathOf = ({ kind, namespace = '', name }: ObjectRef): string => `${kind}/${namespace}/${name}`;

/** Kyverno has one pair of metrics for each family. */
function counterIn(metrics: Metrics): Count {
  const cleanup = {
    deleted: metrics.boundCounter('cleanup_controller_deletedobjects_total', 'Objects that a cleanup policy deleted', [
      'policy_type',
      'policy_namespace',
      'policy_name',
      'resource_kind',
      'resource_namespace',
      'deletion_propagation',
    ]),
    errors: metrics.boundCounter(
      'cleanup_controller_errors_total',
      'Times that a cleanup policy could not list, judge or delete',
      ['policy_type', 'policy_namespace', 'policy_name', 'resource_kind', 'resource_namespace', 'deletion_propagation'],
    ),
  };
  const deleting = {
    deleted: metrics.boundCounter('deleting_controller_deletedobjects_total', 'Objects that a DeletingPolicy deleted', [
      'policy_type',
      'policy_namespace',
      'policy_name',
      'resource',
      'resource_namespace',
      'deletion_propagation',
    ]),
    errors: metrics.boundCounter(
      'deleting_controller_errors_total',
      'Times that a DeletingPolicy could not list, judge or delete',
      ['policy_type', 'policy_namespace', 'policy_name', 'resource', 'resource_namespace', 'deletion_propagation'],
    ),
  };
  return (policy, outcome, { kind, plural }, namespace = '') => {
    const labels = {
      policy_type: policy.ref.kind,
      policy_namespace: policy.ref.namespace ?? '',
      policy_name: policy.ref.name,
      resource_namespace: namespace,
      deletion_propagation: deleteRuleOf(policy.compiled)?.action.propagation ?? '',
    };
    if (isCleanup(policy)) boundedSeries(cleanup[outcome], { ...labels, resource_kind: kind }).observe(1);
    else boundedSeries(deleting[outcome], { ...labels, resource: plural }).observe(1);
  };
}

/** Tells of what a policy's runs do: in the log, in metrics, and in Events on the policy. */
export function policyOutcomes(
  events: EventRecorder,
  { log, metrics }: Runtime,
): (policy: StoredPolicy) => SweepObserver {
  const count = counterIn(metrics);
  const totals = totalsFor('policy', metrics);
  return (policy) => {
    const about = { source: 'cleanup', regarding: { ...policyObjectRef(policy.ref), uid: policy.uid } } as const;
    const [verb, done] = isCleanup(policy) ? ['clean up', 'cleaned up'] : ['delete', 'deleted'];
    const recordTrouble = boundTroubleEvents((event) => events.record(event));
    return {
      onDeleted({ object, served }) {
        const related = refOf(object);
        const note = `successfully ${done} the target resource ${pathOf(related)}`;
        log.info({ policy: policy.key, object: describeObject(related), uid: object.metadata.uid }, 'deleted');
        totals.countDeletion();
        count(policy, 'deleted', served, related.namespace);
        events.record({ ...about, reason: 'PolicyApplied', action: 'Resource Cleaned Up', related, note });
      },
      onTrouble({ served, ref: related, message }) {
        const what = related ? `${verb} the target resource ${pathOf(related)}` : `list ${served.plural}`;
        log.warn({ policy: policy.key, problem: message }, `could not ${what}`);
        totals.countFailure();
        count(policy, 'errors', served, related?.namespace);
        recordTrouble({
          ...about,
          reason: 'PolicyError',
          action: 'None',
          related,
          note: `failed to ${what}: ${message}`,
        });
      },
    };
  };
}
