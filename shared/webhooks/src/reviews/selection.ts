import type { Candidate, CompiledPolicy, Rule, RuleInput } from '@reeve/engine';
import type { PolicyCache, PolicyMeters, RuleMeter, Stage, StoredPolicy } from '@reeve/policies';
import { policyToken } from '@reeve/requests';
import { placementOf } from '../families.ts';
import type { Route } from '../routes.ts';

/** Rules that are evaluated together: one rule, or all of a policy that stops at the first that applies. */
export interface Step extends Candidate {
  /** After `--force-failure-policy-ignore`. */
  failurePolicy: CompiledPolicy['failurePolicy'];
  /** One for each of `rules`. */
  meters: readonly RuleMeter[];
}

/** What one webhook runs in one stage, for one kind, operation and namespace. */
export interface Selection {
  steps: readonly Step[];
  readsRoles: boolean;
}

export interface SelectionSources {
  policies: PolicyCache;
  meters: Pick<PolicyMeters, 'of'>;
  forceFailurePolicyIgnore: boolean;
}

export const NOTHING: Selection = { steps: [], readsRoles: false };

function readsRoles({ matcher, reads }: Rule): boolean {
  const isRoles = ([field]: readonly string[]): boolean =>
    field === undefined || field === 'roles' || field === 'clusterRoles';
  return matcher.readsRoles === true || reads.request.some(isRoles);
}

/** Narrows the index's answers to one route, once for each answer. */
export class Selector {
  readonly #route: Route;
  readonly #sources: SelectionSources;
  readonly #known = new WeakMap<readonly Candidate[], Selection>();

  constructor(route: Route, sources: SelectionSources) {
    this.#route = route;
    this.#sources = sources;
  }

  select(stage: Stage, input: RuleInput): Selection {
    if (!this.#route.family.stages.includes(stage)) return NOTHING;
    const candidates = this.#sources.policies.candidates(stage, input);
    if (candidates.length === 0) return NOTHING;
    let selection = this.#known.get(candidates);
    if (!selection) {
      const steps = candidates.flatMap(({ policy, rules }) => {
        if (!this.#route.family.kinds.includes(policy.ref.kind) || !this.#route.names(policy.ref)) return [];
        const stored = this.#sources.policies.get(policyToken(policy.ref));
        const groups = stage === 'validate' && policy.applyRules === 'All' ? rules.map((rule) => [rule]) : [rules];
        return stored ? this.#stepsOf(stored, policy, groups, input) : [];
      });
      this.#known.set(
        candidates,
        (selection = { steps, readsRoles: steps.some(({ rules }) => rules.some(readsRoles)) }),
      );
    }
    return selection;
  }

  #stepsOf(stored: StoredPolicy, policy: CompiledPolicy, groups: (readonly Rule[])[], input: RuleInput): Step[] {
    const { meters, forceFailurePolicyIgnore } = this.#sources;
    const placement = placementOf(policy, stored.spec, forceFailurePolicyIgnore);
    if (!this.#route.serves(policy.ref, placement)) return [];
    return groups.map((rules) => ({
      policy,
      rules,
      failurePolicy: placement.failurePolicy,
      meters: rules.map((rule) => meters.of(stored, rule, input)),
    }));
  }
}
