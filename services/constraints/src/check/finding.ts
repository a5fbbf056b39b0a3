import type { PatchOperation } from '@reeve/engine';

/** The object that a finding comes from. */
export type Origin = { group: string; kind: string; namespace?: string; name: string };

/** One thing that admission would do with an object, before the privacy boundary. */
export interface Finding {
  outcome: 'deny' | 'unknown' | 'warn' | 'audit' | 'mutate' | 'excepted';
  /** Absent when the API server itself is the cause. */
  origin?: Origin;
  /** The rule, webhook or Pod Security mode. A rule that autogen made has the name of the one that it was made from. */
  rule?: string;
  /** Says nothing of the origin, so anyone who sent the manifest may read it. */
  summary: string;
  /** The origin's own words. */
  message?: string;
  /** A JSON Pointer into the object, or into its Pods. */
  path?: string;
  /** Of the Pods that a workload would make, and not of the workload. */
  ofPods?: true;
  exceptions?: Origin[];
  /** Changes that may cure it. They prove nothing until the object has been evaluated with them. */
  cures?: PatchOperation[];
}

export const isDenial = ({ outcome }: Finding): boolean => outcome === 'deny';

export const originKey = ({ group, kind, namespace = '', name }: Origin): string =>
  `${kind}.${group}/${namespace}/${name}`;

export const ruleKey = ({ origin, rule }: Finding): string => `${origin && originKey(origin)} ${rule}`;
