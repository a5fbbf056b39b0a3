import type { KindRef, KubeObject, LabelSelector, ObjectRef } from '@reeve/api';
import type { Json, JsonObject } from '@reeve/json';
import type { Registry, RegistryAccess } from './images/registry.ts';

/** A value now, or later. Evaluation stays synchronous until a lookup answers with a promise. */
export type Eventually<T> = T | Promise<T>;

/** Without `namespace`, every namespace. */
export type ListQuery = KindRef & { namespace?: string; selector?: LabelSelector };

export interface ApiCall {
  method: 'GET' | 'POST';
  /** A path on the API server, with any query string. */
  path: string;
  body?: Json;
  /** The rule has a default, so a call that is forbidden is answered like one that finds nothing. */
  optional?: boolean;
}

/** A call to a service outside the API server. */
export interface HttpCall {
  method: 'GET' | 'POST';
  url: string;
  headers?: Readonly<Record<string, string>>;
  body?: Json;
  /** PEM certificates to trust instead of the system's. */
  caBundle?: string;
  /** Made by a namespaced policy, which an install has to allow. */
  namespaced?: boolean;
  /** Asks for the install's token, if it has one, unless the call has an Authorization header of its own. */
  identify?: boolean;
}

/** A call that was refused, or got no whole answer, has a `problem`. That is the rule's error, not a fault of Reeve. */
export type HttpAnswer = { status: number; body: string } | { problem: string };

export type ServedKind = KindRef & { plural: string };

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
  http(call: HttpCall): Eventually<HttpAnswer>;
  /** A GlobalContextEntry's data, or one of its projections. `undefined` means that there is none. */
  globalEntry(name: string, projection?: string): Eventually<Json | undefined>;
  /** What its registry says of an image, as an `imageRegistry` entry holds it. `undefined` means that it is unknown. */
  image(reference: string, access?: RegistryAccess): Eventually<JsonObject | undefined>;
  /** Without it, a rule that verifies an image ends in an error. */
  registry?: Registry;
  isNamespaced(kind: KindRef): Eventually<boolean>;
  /** The served kinds that a name such as `Secret`, `v1/Secret` or `apps/*\/Deployment` selects. */
  resolveKinds(selector: KindSelector): Eventually<ServedKind[]>;
  /** Milliseconds since the epoch; the same throughout one evaluation. */
  now(): number;
  /** All randomness derives from this: the same seed and input give the same result. */
  seed(): string;
  /** Without it, the ConfigMap's defaults hold. */
  settings?(): EngineSettings;
}

/** The keys of the ConfigMap that evaluation depends on. */
export interface EngineSettings {
  defaultRegistry: string;
  enableDefaultRegistryMutation: boolean;
  /** Bytes that the context entries of one evaluation may hold together. Zero means no limit. */
  maxContextSize: number;
}

/** One entry of `kinds`, split up. Each part may hold `*` and `?`; a part that was left out is `*`. */
export interface KindSelector {
  group: string;
  version: string;
  kind: string;
  /** For a CEL policy, which names resources such as `pods`. Its `kind` is then `*`. */
  plural?: string;
  /** Empty for the resource itself. */
  subresource: string;
}
