import type { Effect, Severity } from './constraint.ts';

export type Labels = Readonly<Record<string, string>>;

/** A namespace. */
export interface Place {
  name: string;
  labels: Labels;
}

/** A Pod, or something that makes Pods, as far as selectors can see it. */
export interface Subject {
  apiVersion: string;
  kind: string;
  name: string;
  labels: Labels;
  annotations?: Labels;
  /** Those of its Pods. For a Pod, its own. */
  podLabels: Labels;
}

/** Where a constraint applies. Whatever is left out does not narrow it. */
export interface Reach {
  /** The one namespace outside which it never applies. */
  home?: string;
  covers?(place: Place): boolean;
  /** Asked only about a place that it covers. */
  selects?(subject: Subject, place: Place): boolean;
  /** For a rule that is enforced in some namespaces and audited in others. */
  strengthIn?(place: Place): { effect: Effect; severity: Severity; tags: string[] };
}
