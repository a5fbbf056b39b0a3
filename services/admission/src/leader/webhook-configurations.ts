import type { KubeObject } from '@reeve/api';
import type { CompiledPolicy } from '@reeve/engine';
import type { InstallNames } from '@reeve/install';
import type { JsonObject } from '@reeve/json';
import { toWebhookRules, type Interest, type WebhookRule } from './webhook-rules.ts';

export const WEBHOOK_CONFIGURATION = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
};
export const WEBHOOK_PATHS = {
  policies: '/policyvalidate',
  Fail: '/validate/fail',
  Ignore: '/validate/ignore',
} as const;

const DEFAULT_TIMEOUT_SECONDS = 10;

export interface Registration {
  names: InstallNames;
  /** The CA's certificate. */
  authority: string;
}

interface Webhook {
  name: string;
  path: string;
  failurePolicy: CompiledPolicy['failurePolicy'];
  rules: WebhookRule[];
  timeoutSeconds: number;
}

/** Every default is written out, so that what is stored equals what was sent. */
function configuration(name: string, webhooks: Webhook[], { names, authority }: Registration): KubeObject {
  const toJson = ({ path, ...webhook }: Webhook): JsonObject => ({
    ...webhook,
    admissionReviewVersions: ['v1'],
    clientConfig: {
      service: { namespace: names.namespace, name: names.service, path, port: 443 },
      caBundle: Buffer.from(authority).toString('base64'),
    },
    matchPolicy: 'Equivalent',
    namespaceSelector: {
      matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: names.exemptNamespaces }],
    },
    objectSelector: {},
    sideEffects: 'NoneOnDryRun',
  });
  // Without the annotation, AKS rewrites the namespace selector, and the two would undo each other for ever.
  const metadata = {
    name,
    labels: { 'app.kubernetes.io/part-of': names.install },
    annotations: { 'admissions.enforcer/disabled': 'true' },
  };
  return { ...WEBHOOK_CONFIGURATION, metadata, webhooks: webhooks.length > 0 ? webhooks.map(toJson) : undefined };
}

export function policyWebhookConfiguration(registration: Registration): KubeObject {
  const { install, webhookConfigurations } = registration.names;
  const operations = ['CREATE', 'UPDATE'] as const;
  const rules = toWebhookRules(
    ['clusterpolicies', 'policies'].map((resource) => ({ group: 'kyverno.io', version: '*', resource, operations })),
  );
  const webhook = {
    name: `validate-policy.${install}.svc`,
    path: WEBHOOK_PATHS.policies,
    rules,
    timeoutSeconds: DEFAULT_TIMEOUT_SECONDS,
  };
  return configuration(webhookConfigurations.policies, [{ ...webhook, failurePolicy: 'Fail' }], registration);
}

/** One webhook for each `failurePolicy` that is in use, called for just the kinds that its policies match. */
export function resourceWebhookConfiguration(
  interests: ReadonlyMap<CompiledPolicy, Interest[]>,
  registration: Registration,
): KubeObject {
  const { install, webhookConfigurations } = registration.names;
  const webhooks = (['Ignore', 'Fail'] as const).map((failurePolicy): Webhook => {
    const served = [...interests].filter(([policy]) => policy.failurePolicy === failurePolicy);
    return {
      name: `validate.${install}.svc-${failurePolicy.toLowerCase()}`,
      path: WEBHOOK_PATHS[failurePolicy],
      failurePolicy,
      rules: toWebhookRules(served.flatMap(([, each]) => each)),
      timeoutSeconds: Math.max(...served.map(([policy]) => policy.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS)),
    };
  });
  return configuration(
    webhookConfigurations.resources,
    webhooks.filter(({ rules }) => rules.length > 0),
    registration,
  );
}
