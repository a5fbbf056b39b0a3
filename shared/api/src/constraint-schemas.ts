import * as z from 'zod';

/** The group of Reeve's own kinds. */
export const REEVE_GROUP = 'reeve.dev';
const apiVersion = `${REEVE_GROUP}/v1alpha1`;

export const CONSTRAINT_PROFILE = { apiVersion, kind: 'ConstraintProfile', plural: 'constraintprofiles' };
export const NOTIFICATION_POLICY = { apiVersion, kind: 'NotificationPolicy', plural: 'notificationpolicies' };

/** Worst first: can block now, may soon, and the rest. */
export const CONSTRAINT_SEVERITIES = ['Critical', 'Warning', 'Info'] as const;
/** Least first. */
export const DETAIL_LEVELS = ['summary', 'detailed', 'full'] as const;
/** Those that read any object of the right shape. */
export const PROFILE_ADAPTERS = [
  'generic',
  'networkpolicy',
  'resourcequota',
  'limitrange',
  'webhookconfig',
  'cilium',
  'gatekeeper',
  'istio',
] as const;

const fieldPath = (what: string): z.ZodOptional<z.ZodString> =>
  z.string().describe(`Where an object has ${what}: field names joined by dots, from its root.`).optional();

export const constraintProfileSpecSchema = z.object({
  gvr: z.object({
    group: z.string().default(''),
    version: z.string().describe('The preferred version, if this one is left out or is not served.').optional(),
    resource: z.string().describe('The plural name.'),
  }),
  adapter: z.enum(PROFILE_ADAPTERS).describe('Left out, the adapter that knows the kind, or else generic.').optional(),
  enabled: z.boolean().describe('False keeps the kind out of the index.').default(true),
  severity: z.enum(CONSTRAINT_SEVERITIES).describe("In place of the adapter's.").optional(),
  debounceSeconds: z
    .int()
    .min(0)
    .max(3600)
    .describe('How long the changes to an object are gathered before its records are replaced.')
    .optional(),
  fieldPaths: z
    .object({
      selectorPath: fieldPath('its selector of Pods'),
      namespaceSelectorPath: fieldPath('its selector of namespaces'),
      effectPath: fieldPath('its effect'),
      summaryPath: fieldPath('a sentence about itself'),
    })
    .describe('For the generic adapter. A path that leads nowhere is ignored.')
    .optional(),
});
export type ConstraintProfileSpec = z.infer<typeof constraintProfileSpecSchema>;

const scopeSchema = z
  .object({
    showConstraintType: z.boolean(),
    showConstraintName: z.enum(['none', 'same-namespace-only', 'all']),
    showAffectedPorts: z.boolean(),
    showRemediationContact: z.boolean(),
    maxDetailLevel: z.enum(DETAIL_LEVELS),
    contact: z.string().describe('Whom to ask for an exception.'),
  })
  .partial();
export type NotificationScope = z.infer<typeof scopeSchema>;

const enabled = z.boolean().describe('Left out, the channel is off.').optional();
const leastSeverity = z.enum(CONSTRAINT_SEVERITIES).describe('The least that is sent.');

const channelsSchema = z.object({
  slack: z
    .object({
      enabled,
      webhookUrl: z.string().describe('Of an incoming webhook.').optional(),
      minSeverity: leastSeverity.default('Critical'),
    })
    .optional(),
  webhook: z
    .object({
      enabled,
      url: z.string().describe('Takes a POST for each notification, over http or https.').optional(),
      timeoutSeconds: z.int().min(1).max(60).optional(),
      insecureSkipVerify: z.boolean().describe('Accept any certificate.').optional(),
      minSeverity: leastSeverity.default('Warning'),
      authSecretRef: z
        .object({ name: z.string(), key: z.string() })
        .describe("A bearer token, in a Secret of Reeve's namespace.")
        .optional(),
    })
    .optional(),
});

export const notificationPolicySpecSchema = z.object({
  developerScope: scopeSchema.describe('What developers, Events, reports and channels are told.'),
  platformAdminScope: scopeSchema.describe('What platform administrators are told.'),
  platformAdminRoles: z
    .array(z.string())
    .describe('Whoever has a ClusterRoleBinding to one of these ClusterRoles is a platform administrator.')
    .optional(),
  channels: channelsSchema
    .describe("Where notifications go, besides Events. Every policy's are active together.")
    .optional(),
});
export type NotificationPolicySpec = z.infer<typeof notificationPolicySpecSchema>;
