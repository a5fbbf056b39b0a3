import type { Rule, Verdict } from '@reeve/engine';
import { isJsonObject, type Json } from '@reeve/json';
import { boundedSeries, type BoundMetric, type Runtime, type Series } from '@reeve/runtime';
import type { PolicyCache } from './policy-cache.ts';
import type { Lookup } from './rule-index.ts';
import type { StoredPolicy } from './stored-policy.ts';

/** Counts and times one rule on one kind, operation and namespace. */
export type RuleMeter = (status: Verdict['status'], seconds: number, dryRun: boolean) => void;

type PolicyLabels = Record<`policy_${'validation_mode' | 'type' | 'background_mode' | 'namespace' | 'name'}`, string>;
type ResultLabel =
  | keyof PolicyLabels
  | `resource_${'kind' | 'namespace' | 'request_operation'}`
  | `rule_${'name' | 'result' | 'type' | 'execution_cause'}`
  | 'dry_run';

const isEnforce = (action: Json | undefined): boolean => action === 'Enforce' || action === 'enforce';

function enforces({ spec, compiled }: StoredPolicy): boolean {
  const { rules, validationActions, validationFailureAction } = spec;
  if (!compiled?.rules.some(({ action }) => action.type === 'validate')) return false;
  if (!Array.isArray(rules)) return !Array.isArray(validationActions) || validationActions.includes('Deny');
  const validations = rules
    .flatMap((rule) => (isJsonObject(rule) ? (rule.verifyImages ?? rule.validate) : []))
    .filter(isJsonObject);
  return validations.some(({ failureAction }) => isEnforce(failureAction ?? validationFailureAction));
}

export function policyLabelsOf(policy: StoredPolicy): PolicyLabels {
  return {
    policy_validation_mode: enforces(policy) ? 'enforce' : 'audit',
    policy_type: policy.ref.namespace ? 'namespaced' : 'cluster',
    policy_background_mode: String(policy.compiled?.background ?? false),
    policy_namespace: policy.ref.namespace ?? '-',
    policy_name: policy.ref.name,
  };
}

export function ruleTypeOf({ action }: Rule): string {
  if (action.type === 'validate' && action.images) return 'imageVerify';
  return action.type === 'mutateExisting' ? 'mutate' : action.type;
}

/** Kyverno's two metrics about the results of rules. */
export class PolicyMeters {
  readonly #results: BoundMetric<ResultLabel>[];

  constructor(policies: PolicyCache, { metrics, lifetime }: Pick<Runtime, 'metrics' | 'lifetime'>) {
    this.#results = [
      metrics.boundCounter('policy_results_total', 'Results of validate and mutate rules', [
        'policy_validation_mode',
        'policy_type',
        'policy_background_mode',
        'policy_namespace',
        'policy_name',
        'resource_kind',
        'resource_namespace',
        'resource_request_operation',
        'rule_name',
        'rule_result',
        'rule_type',
        'rule_execution_cause',
        'dry_run',
      ]),
      metrics.boundHistogram('policy_execution_duration_seconds', 'How long those rules took', [
        'policy_validation_mode',
        'policy_type',
        'policy_background_mode',
        'policy_namespace',
        'policy_name',
        'resource_kind',
        'resource_namespace',
        'resource_request_operation',
        'rule_name',
        'rule_result',
        'rule_type',
        'rule_execution_cause',
        'dry_run',
      ]),
    ];
    policies.subscribe((current, previous) => {
      if (!current && previous) this.#forget(policyLabelsOf(previous));
    }, lifetime.signal);
  }

  /** Each result's series are bound the first time that it occurs. An input without a request is a scan's. */
  of(policy: StoredPolicy, rule: Rule, { resource: { kind }, namespace, request }: Lookup): RuleMeter {
    const operation = request?.operation.toLowerCase() ?? 'create';
    const bind = (status: string, dryRun: boolean): Series[] => {
      const labels = {
        ...policyLabelsOf(policy),
        resource_kind: kind,
        resource_namespace: namespace,
        resource_request_operation: operation,
        rule_name: rule.name,
        rule_result: status,
        rule_type: ruleTypeOf(rule),
        rule_execution_cause: request ? 'admission_request' : 'background_scan',
        dry_run: String(dryRun),
      };
      return this.#results.map((metric) => boundedSeries(metric, labels));
    };
    const bound: Record<string, Series[]> = {};
    return (status, seconds, dryRun) => {
      for (const series of (bound[dryRun ? `dry ${status}` : status] ??= bind(status, dryRun))) series.observe(seconds);
    };
  }

  #forget({ policy_name: name, policy_namespace: namespace }: PolicyLabels): void {
    for (const metric of this.#results)
      metric.forget((each) => each.policy_name === name && each.policy_namespace === namespace);
  }
}
