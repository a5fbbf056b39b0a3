import type { KubeObject, ObjectRef } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type { Eventually, KindSelector, Lookups } from './lookups.ts';

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';

/** What a rule is evaluated on. The engine never changes any part of it. */
export interface RuleInput {
  /** The resource's kind. For a subresource, its parent's. */
  resource: { group: string; version: string; kind: string; subresource: string };
  /** Empty for a cluster-scoped resource, a Namespace included. */
  namespace: string;
  name: string;
  /** For DELETE, the object that is going. For CONNECT, the options, which have no metadata. */
  object: JsonObject;
  /** The other fields of the AdmissionRequest. Absent when an existing object is looked at in the background. */
  request?: RequestFields;
}

/** An AdmissionRequest without `object`: `operation`, `oldObject`, `userInfo`, `uid`, `options` and so on. */
export interface RequestFields extends JsonObject {
  operation: Operation;
}

/** A rule that does not apply is skipped. One whose expressions cannot be evaluated on this input is an error. */
export type Outcome<T> =
  { status: 'pass'; value: T } | { status: 'skip'; message: string } | { status: 'error'; message: string };

/** Member names from the root of a value. The empty path is the whole value. */
export type FieldPath = readonly string[];

/** Upper bounds, known at compile time, on what a rule's expressions read. They leave out match and exclude. */
export interface RuleReads {
  /** Of `RuleInput.object`, whatever the variable's name (`images` reads it too). */
  object: readonly FieldPath[];
  /** Of `RuleInput.request`, leaving out what the rest of the input supplies (name, namespace, kind). */
  request: readonly FieldPath[];
}

export interface DesiredObject {
  /** Complete but for Reeve's own labels. A copy holds the source's data, without its bookkeeping. */
  object: KubeObject;
  /** For a copy, the source as it was read. */
  source?: KubeObject;
}

export interface Generated {
  desired: DesiredObject[];
  /** `clone` sources that do not exist. */
  missingSources: ObjectRef[];
}

export interface GenerateAction {
  type: 'generate';
  synchronize: boolean;
  /** `generateExisting`, from the rule or else the policy. */
  existing: boolean;
  /** Whether outputs stay when their rule or policy goes. Always so without `synchronize`. */
  orphan: boolean;
  /** Changes when the rule is edited to name other outputs or sources, and not when only their content is. */
  destination: string;
  /** The kinds of the outputs, but for those that a variable names. */
  outputKinds: readonly KindSelector[];
  /** Checks the rule's preconditions, then builds every output. */
  evaluate(input: RuleInput, lookups: Lookups): Eventually<Outcome<Generated>>;
}

export interface MutatedTarget {
  /** As it was read. For a subresource, what that subresource serves. */
  before: KubeObject;
  after: KubeObject;
  /** The object to write to, which differs from `before` for a subresource such as `scale`. */
  ref: ObjectRef;
  subresource?: string;
}

export interface Mutated {
  /** Only the targets that change, each once, even when several entries of `targets` select it. */
  targets: MutatedTarget[];
  /** Targets that are missing or could not be patched. They do not hold up the others. */
  errors: string[];
}

export interface MutateExistingAction {
  type: 'mutateExisting';
  /** `mutateExistingOnPolicyUpdate`, from the rule or else the policy. */
  existing: boolean;
  /** Checks the rule's preconditions, then reads and patches every target. */
  evaluate(input: RuleInput, lookups: Lookups): Eventually<Outcome<Mutated>>;
}

export interface Matcher {
  kinds: readonly KindSelector[];
  /** The operations that can match. A background rule gets DELETE only by naming it. */
  operations: readonly Operation[];
  /** Whether match or exclude depends on who asked. */
  readsUser: boolean;
  /** Changes when match, exclude or the preconditions do, and only then. */
  fingerprint: string;
  /** Match and exclude. With no request, `operations` are checked as for a CREATE. Looks up only the Namespace. */
  matches(input: RuleInput, lookups: Lookups): Eventually<boolean>;
}

/** The one form to which every policy family compiles. */
export interface Rule<TAction = GenerateAction | MutateExistingAction> {
  name: string;
  matcher: Matcher;
  /** The preconditions alone, loading only the context entries that they use. */
  conditions(input: RuleInput, lookups: Lookups): Eventually<Outcome<true>>;
  action: TAction;
  reads: RuleReads;
  skipBackgroundRequests: boolean;
}

export type PolicyRef = { kind: 'ClusterPolicy' | 'Policy'; namespace?: string; name: string };

export interface CompiledPolicy {
  ref: PolicyRef;
  uid: string;
  generation: number;
  /** False when the policy is to be left out of the webhooks. */
  admission: boolean;
  failurePolicy: 'Fail' | 'Ignore';
  timeoutSeconds?: number;
  /** `One` stops at the first rule that applies. */
  applyRules: 'All' | 'One';
  useServerSideApply: boolean;
  rules: readonly Rule[];
}

/** Why a policy is refused. */
export interface PolicyProblem {
  /** Such as `spec.rules[0].generate.clone`. */
  path: string;
  message: string;
}

export type Compilation = { ok: true; policy: CompiledPolicy } | { ok: false; problems: PolicyProblem[] };
