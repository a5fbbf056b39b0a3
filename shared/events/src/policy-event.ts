import { randomBytes } from 'node:crypto';
import type { KubeObject, ObjectRef } from '@reeve/api';

export const EVENT_REASONS = ['PolicyViolation', 'PolicyApplied', 'PolicyError', 'PolicySkipped'] as const;

/** `kubectl describe` finds an object's Events by its UID. */
export type EventSubject = ObjectRef & { uid?: string };

/** What happened under a policy, in Kyverno's terms. */
export interface PolicyEvent {
  /** The Event's `reportingController` is the install's name, a dash and this. */
  source: 'admission' | 'scan' | 'generate' | 'mutate' | 'cleanup';
  reason: (typeof EVENT_REASONS)[number];
  action: `Resource ${'Blocked' | 'Passed' | 'Generated' | 'Mutated' | 'Cleaned Up'}` | 'None';
  regarding: EventSubject;
  related?: EventSubject;
  /** Must hold no Secret's value. It is cut to the length that the API server takes. */
  note: string;
}

const MAX_NOTE_BYTES = 1024;
const MAX_INSTANCE_LENGTH = 128;
const MAX_NAME_STEM = 200;

export function fitNote(note: string): string {
  if (Buffer.byteLength(note) <= MAX_NOTE_BYTES) return note;
  const { read } = new TextEncoder().encodeInto(note, new Uint8Array(MAX_NOTE_BYTES - '...'.length));
  return `${note.slice(0, read)}...`;
}

/** Some kinds take names, such as `system:node`, that an Event cannot have. */
export function eventNameStem({ kind, name }: EventSubject): string {
  const words = name
    .slice(0, MAX_NAME_STEM)
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? [kind.toLowerCase()];
  return words.join('-');
}

function reference({ apiVersion, kind, namespace, name, uid }: EventSubject): EventSubject {
  return { apiVersion, kind, namespace: namespace || undefined, name, uid };
}

export function toKubeEvent(event: PolicyEvent, reporter: { install: string; host: string }, at: Date): KubeObject {
  const { reason, action, regarding, related } = event;
  const reportingController = `${reporter.install}-${event.source}`;
  return {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    metadata: {
      namespace: regarding.namespace || 'default',
      name: `${eventNameStem(regarding)}.${randomBytes(8).toString('hex')}`,
    },
    // The API server takes microseconds and nothing else.
    eventTime: at.toISOString().replace('Z', '000Z'),
    type: reason === 'PolicyApplied' || reason === 'PolicySkipped' ? 'Normal' : 'Warning',
    reason,
    action,
    regarding: reference(regarding),
    related: related && reference(related),
    note: fitNote(event.note),
    reportingController,
    reportingInstance: `${reportingController}-${reporter.host}`.slice(0, MAX_INSTANCE_LENGTH),
  };
}
