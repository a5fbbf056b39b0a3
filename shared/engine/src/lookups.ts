import type { KindRef, KubeObject, LabelSelector, ObjectRef } from '@reeve/api';
import type { Json } from '@reeve/json';

/** A value now, or later. Evaluation stays synchronous until a lookup answers with a promise. */
export type Eventually<T> = T | Promise<T>;

/** Without `namespace`, every namespace. */
export type ListQuery = KindRef & { namespace?: string; selector?: LabelSelector };

export interface ApiCall {
  method: 'GET' | 'POST';
  /** A path on the API server, with any query string. */
  path: string;
  body?: Json;
}

/**
 * Everything outside its input that a rule can see. A lookup that throws or rejects ends the evaluation with that
 * same error: "could not look" is never a verdict, and no `default` or `||` hides it.
 */
export interface Lookups {
  /** `undefined` means that the object does not exist. */
  get(ref: ObjectRef, subresource?: string): Eventually<KubeObject | undefined>;
  list(query: ListQuery): Eventually<KubeObject[]>;
  /** `undefined` means that the server answered 404. */
  call(call: ApiCall): Eventually<Json | undefined>;
  isNamespaced(kind: KindRef): Eventually<boolean>;
  /** The served kinds that a name such as `Secret`, `v1/Secret` or `apps/*\/Deployment` selects. */
  resolveKinds(selector: KindSelector): Eventually<KindRef[]>;
  /** Milliseconds since the epoch; the same throughout one evaluation. */
  now(): number;
  /** All randomness derives from this: the same seed and input give the same result. */
  seed(): string;
}

/** One entry of `kinds`, split up. Each part may hold `*` and `?`; a part that was left out is `*`. */
export interface KindSelector {
  group: string;
  version: string;
  kind: string;
  /** Empty for the resource itself. */
  subresource: string;
}
