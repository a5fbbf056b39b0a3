import { isNewVersion, isReady, policyLabelsOf, ruleTypeOf, type PolicyCache } from '@reeve/policies';
import type { Runtime } from '@reeve/runtime';

/** Kyverno's two metrics about the policies that there are. */
export function observePolicies(policies: PolicyCache, { metrics, lifetime }: Runtime): void {
  metrics.gauge(
    'policy_rule_info_total',
    'One for each rule that is loaded',
    [
      'policy_validation_mode',
      'policy_type',
      'policy_background_mode',
      'policy_namespace',
      'policy_name',
      'rule_name',
      'rule_type',
      'status_ready',
    ],
    (gauge) => {
      for (const policy of policies.all()) {
        const labels = { ...policyLabelsOf(policy), status_ready: String(isReady(policy)) };
        for (const rule of policy.compiled?.rules ?? [])
          gauge.set({ ...labels, rule_name: rule.name, rule_type: ruleTypeOf(rule) }, 1);
      }
    },
  );
  const changes = metrics.counter(
    'policy_changes_total',
    'Policies `created`, `updated` and `deleted` since this replica started',
    [
      'policy_validation_mode',
      'policy_type',
      'policy_background_mode',
      'policy_namespace',
      'policy_name',
      'policy_change_type',
    ],
  );
  policies.subscribe((current, previous) => {
    const policy = current ?? previous;
    if (!policy || !isNewVersion(current, previous)) return;
    changes.inc({
      ...policyLabelsOf(policy),
      policy_change_type: !current ? 'deleted' : previous ? 'updated' : 'created',
    });
  }, lifetime.signal);
}
