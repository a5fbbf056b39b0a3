import type { JsonObject } from '@reeve/json';
import type { Eventually, Lookups } from './lookups.ts';
import type { Outcome, Rule, RuleInput, Waiver } from './rule.ts';

type CelKind = 'ValidatingPolicy' | 'MutatingPolicy' | 'GeneratingPolicy' | 'DeletingPolicy' | 'ImageValidatingPolicy';
type NativeKind = 'ValidatingAdmissionPolicy' | 'MutatingAdmissionPolicy';
type ClassicKind = `${'Cluster' | ''}${'Cleanup' | ''}Policy`;
export type PolicyKind = ClassicKind | CelKind | `Namespaced${CelKind}` | NativeKind;

export type PolicyRef = { kind: PolicyKind; namespace?: string; name: string };

export interface CompiledPolicy {
  ref: PolicyRef;
  uid: string;
  generation: number;
  /** False when the policy is to be left out of the webhooks. */
  admission: boolean;
  /** False when the policy is to be left out of background scans. */
  background: boolean;
  /** `JSON` is for payloads that are not Kubernetes objects, and never for a cluster's. */
  mode: 'Kubernetes' | 'JSON';
  annotations: Readonly<Record<string, string>>;
  failurePolicy: 'Fail' | 'Ignore';
  timeoutSeconds?: number;
  /** `One` stops at the first rule that applies. */
  applyRules: 'All' | 'One';
  useServerSideApply: boolean;
  /** What goes into `status.autogen`. */
  autogen?: JsonObject;
  /** Whether a mutation, and a failure that is only audited, also warn the user. */
  emitWarning?: boolean;
  rules: readonly Rule[];
}

/** Why a policy is refused. */
export interface PolicyProblem {
  /** Such as `spec.rules[0].generate.clone`. */
  path: string;
  message: string;
}

/**
 * Takes the problems that keep an object out of a cluster but not from being tried, which Kyverno's CLI does not look
 * for. They are then no reason to refuse it.
 */
export type Overlook = (problems: PolicyProblem[]) => void;

export type Compilation =
  | { ok: true; policy: CompiledPolicy }
  | {
      ok: false;
      problems: PolicyProblem[];
      /** A classic policy that has the right shape and uses only what Reeve supports, but fails the policy checks. */
      failsChecks?: true;
    };

/** A PolicyException of either family. */
export interface CompiledException {
  ref: { apiVersion: string; namespace?: string; name: string };
  /** False when background scans are to ignore it. */
  background: boolean;
  /** Whether it needs the request's `roles` and `clusterRoles`. */
  readsRoles?: boolean;
  /** Whether it names the rule. */
  covers(policy: PolicyRef, rule: Rule): boolean;
  /** Its own match and conditions. Those of a classic exception can read the rule's context. */
  applies(input: RuleInput, lookups: Lookups, rule?: Rule): Eventually<Outcome<true>>;
  /** Without one, the rule is skipped. */
  waiver?: Waiver;
  /** What is reported for a rule that it skips. */
  reportAs: 'skip' | 'pass';
  /** Of several that apply, the first with the highest priority decides what is reported. */
  priority?: number;
}

export type ExceptionCompilation =
  { ok: true; exception: CompiledException } | { ok: false; problems: PolicyProblem[] };
