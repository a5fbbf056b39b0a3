import { joinApiVersion } from '@reeve/api';
import { recordResults, type EventRecorder } from '@reeve/events';
import { isJsonObject } from '@reeve/json';
import type { Outcome } from '@reeve/webhooks';

export function recordOutcome(recorder: EventRecorder, { input, results, blocked }: Outcome): void {
  const { resource, namespace, name, object } = input;
  const uid =
    isJsonObject(object.metadata) && typeof object.metadata.uid === 'string' ? object.metadata.uid : undefined;
  const subject = {
    apiVersion: joinApiVersion(resource.group, resource.version),
    kind: resource.kind,
    namespace,
    name,
    uid,
  };
  recordResults(recorder, { source: 'admission', subject, results, blocked });
}
