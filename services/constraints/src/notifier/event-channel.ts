import { hostname } from 'node:os';
import { CONSTRAINT_REPORT, CONSTRAINT_REPORT_NAME, REEVE_GROUP, type KubeObject } from '@reeve/api';
import { eventNameStem, fitNote, type EventSubject } from '@reeve/events';
import { hasStatus, isNamespaceGoing, type KubeClient } from '@reeve/kube';
import { RefusedMessageError, type Channel } from './channel.ts';
import { adviceOf, headlineOf, payloadOf, type Message } from './message.ts';

export const OBJECTION_REASON = 'ConstraintNotification';
export const CHANGE_REASON = 'ConstraintChanged';

const MAX_INSTANCE_LENGTH = 128;

function prefixed(values: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (value ? [[`${REEVE_GROUP}/${key}`, value] as const] : [])),
  );
}

/** A change is nobody's fault, so its Event is on the namespace's report and not on a workload. */
function subjectOf({ workload, namespace }: Message): EventSubject {
  const { apiVersion, kind, name, uid } = workload ?? {
    ...CONSTRAINT_REPORT,
    name: CONSTRAINT_REPORT_NAME,
    uid: undefined,
  };
  return { apiVersion, kind, namespace, name, uid };
}

export function eventOf(message: Message, deliveryId: string, install: string): KubeObject {
  const { severity, constraint, workload, reason } = message;
  const payload = payloadOf(message);
  const regarding = subjectOf(message);
  const [step] = constraint.remediation.steps;
  const reportingController = `${install}-constraints`;
  const finding = `${headlineOf(message)}: ${reason || constraint.summary}`.replace(/\.?\s*$/, '.');
  return {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    metadata: {
      namespace: message.namespace,
      name: `${eventNameStem(regarding)}.${deliveryId}`,
      labels: prefixed({
        'managed-by': install,
        severity: severity.toLowerCase(),
        'constraint-type': constraint.constraintType.replace(/(?<=[a-z])(?=[A-Z])/g, '-').toLowerCase(),
      }),
      annotations: prefixed({
        'managed-by': install,
        'constraint-type': constraint.constraintType,
        'constraint-name': constraint.name,
        'constraint-namespace': constraint.namespace,
        'source-gvr': payload.sourceGvr,
        severity,
        effect: constraint.effect,
        'detail-level': constraint.detailLevel,
        'remediation-type': step?.type,
        'remediation-contact': constraint.contact,
        'structured-data': JSON.stringify(payload),
      }),
    },
    // The API server takes microseconds and nothing else.
    eventTime: new Date(message.at).toISOString().replace('Z', '000Z'),
    type: severity === 'Info' || message.occasion === 'Removed' ? 'Normal' : 'Warning',
    reason: workload ? OBJECTION_REASON : CHANGE_REASON,
    action: message.occasion,
    regarding,
    note: fitNote(`${finding} ${adviceOf(message)}`.trimEnd()),
    reportingController,
    reportingInstance: `${reportingController}-${hostname()}`.slice(0, MAX_INSTANCE_LENGTH),
  };
}

export function eventChannel(kube: Pick<KubeClient, 'within'>, install: string): Channel {
  return {
    type: 'event',
    id: 'event',
    label: 'Events',
    minSeverity: 'Info',
    isIdempotent: true,
    async send(message, deliveryId, signal) {
      try {
        await kube.within({ signal }).create(eventOf(message, deliveryId, install));
      } catch (error) {
        // An earlier attempt got through, or there is nobody left to tell.
        if (hasStatus(error, 409) || isNamespaceGoing(error)) return;
        throw hasStatus(error, 400, 403, 422) ? new RefusedMessageError(error.message, { cause: error }) : error;
      }
    },
  };
}
