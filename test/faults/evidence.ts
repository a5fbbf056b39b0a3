/** What the checker judges by. It is plain data, gathered from outside Reeve. Times are milliseconds since the epoch. */

export const NAMESPACE = 'work';
export const SOURCES_NAMESPACE = 'sources';
export const TTL_SECONDS = 5;

/** A trigger's `trigger` label, and the name of the policy that makes its output. */
export const SYNCHRONISED_SORTS = ['sync', 'sync-cel', 'clone'] as const;
export const EVENT_SORTS = ['once', 'once-cel', 'patch'] as const;
export type TriggerSort = (typeof SYNCHRONISED_SORTS)[number] | (typeof EVENT_SORTS)[number];
/** A `doomed` object has a TTL of seconds, and a `keeper` one of a day. */
export type Sort = TriggerSort | 'doomed' | 'keeper';

export interface Span {
  from: number;
  to: number;
}

/** One write by a user. No other follows an `unknown` one on the same object. */
export interface Operation extends Span {
  verb: 'create' | 'update' | 'unlabel' | 'relabel' | 'delete';
  sort: Sort;
  name: string;
  /** No two operations have the same. One that begins with `bad` breaks the enforced policy. */
  value: string;
  outcome: 'stored' | 'refused' | 'unknown';
  /** The answer carried a warning. */
  warned: boolean;
  /** Of the object, once it is stored. */
  uid?: string;
}

/** A write of a ConfigMap that one of Reeve's processes sent. Without a status, no answer came. */
export interface ReeveWrite {
  at: number;
  by: string;
  verb: 'create' | 'update' | 'delete';
  name: string;
  /** It named no version or UID as its precondition. */
  blind?: boolean;
  status?: number;
}

export interface Listed {
  name: string;
  uid: string;
  labels: Record<string, string>;
  data: Record<string, string>;
}

export interface History {
  operations: Operation[];
  reeveWrites: ReeveWrite[];
  /** From when an admission replica was killed or paused, until it served again. */
  admissionOutages: (Span & { killed: boolean })[];
  /** When NATS's storage had been destroyed. */
  wipedAt?: number;
  /** Services that ended without having been killed. */
  crashes: string[];
}

export interface Present {
  configMaps: Listed[];
  reports: { uid: string; results: { policy: string; result: string }[] }[];
  /** What the outputs draw on: a looked-up ConfigMap, the clones' source, and a constant in each policy. */
  inputs: { setting: string; source: string; editions: Record<string, string> };
  /** Messages in the request stream, or `undefined` if it does not exist. */
  backlog: number | undefined;
  /** The UIDs of the triggers of which a worker logged that it dropped an unconfirmed request. */
  unconfirmed: string[];
}
