import { toStoredPolicy } from '@reeve/policies';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import { listPolicies } from '../doctor/stored-policies.ts';
import { policyName } from '../requests/selection.ts';

export async function policyNames(command: Command): Promise<string[]> {
  const policies = await withInstallation(command, ({ kube }) => listPolicies(kube));
  return policies.map((object) => policyName(toStoredPolicy(object).ref));
}
