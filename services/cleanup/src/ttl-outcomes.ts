import { describeObject, refOf, type KubeObject } from '@reeve/api';
import type { ExpiryObserver } from '@reeve/deletion';
import type { ApiResource } from '@reeve/kube';
import { boundedSeries, messageOf, type Runtime } from '@reeve/runtime';
import { totalsFor } from './totals.ts';

const labelsOf = ({
  group,
  version,
  plural,
}: ApiResource): Record<`resource_${'group' | 'version' | 'resource'}`, string> => ({
  resource_group: group,
  resource_version: version,
  resource_resource: plural,
});

/** Tells of what TTL labels do, in the log and in metrics. `watched` gives the kinds on which they are honoured. */
export function ttlOutcomes(
  watched: () => ApiResource[],
  { log, metrics }: Runtime,
): (kind: ApiResource) => ExpiryObserver {
  const deleted = metrics.boundCounter(
    'ttl_controller_deletedobjects_total',
    'Objects that were deleted for their TTL label',
    ['resource_namespace', 'resource_group', 'resource_version', 'resource_resource'],
  );
  const errors = metrics.boundCounter(
    'ttl_controller_errors_total',
    'Times that an expired object could not be deleted',
    ['resource_namespace', 'resource_group', 'resource_version', 'resource_resource'],
  );
  metrics.gauge(
    'ttl_controller_info',
    '1 for each kind on which the TTL label is honoured',
    ['resource_group', 'resource_version', 'resource_resource'],
    (gauge) => watched().forEach((kind) => gauge.set(labelsOf(kind), 1)),
  );
  const totals = totalsFor('ttl', metrics);
  const named = (object: KubeObject): object => ({ object: describeObject(refOf(object)), uid: object.metadata.uid });
  return (kind) => {
    const count = (metric: typeof deleted, { metadata }: KubeObject): void =>
      boundedSeries(metric, { ...labelsOf(kind), resource_namespace: metadata.namespace ?? '' }).observe(1);
    return {
      onDeleted(object) {
        log.info(named(object), 'deleted, as its TTL had run out');
        totals.countDeletion();
        count(deleted, object);
      },
      onFailed(object, error) {
        log.warn(
          { ...named(object), problem: messageOf(error) },
          'could not delete an expired object, and will try again',
        );
        totals.countFailure();
        count(errors, object);
      },
      onUnreadable: (object, problem) =>
        log.warn({ ...named(object), problem }, 'a TTL cannot be read as it is written'),
    };
  };
}
