import type { ObjectRef } from '@reeve/api';
import type { InstallNames } from './names.ts';

export type ConfigurationRole = keyof InstallNames['webhookConfigurations'];

/** While a webhook configuration has this annotation set to `off`, admission keeps it empty. */
export const SWITCH_ANNOTATION = 'reeve.io/webhooks';

const MUTATING: readonly ConfigurationRole[] = ['mutations', 'policyMutations', 'verification'];

export function webhookConfigurationRef(names: InstallNames, role: ConfigurationRole): ObjectRef {
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${MUTATING.includes(role) ? 'Mutating' : 'Validating'}WebhookConfiguration`,
    name: names.webhookConfigurations[role],
  };
}

export function webhookConfigurationRefs(names: InstallNames): ObjectRef[] {
  const roles = Object.keys(names.webhookConfigurations) as ConfigurationRole[];
  return roles.map((role) => webhookConfigurationRef(names, role));
}
