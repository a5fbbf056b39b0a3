export { CONSOLE_RESOURCE, consolePermissions } from './console-rbac.ts';
export { installNames, installSettings, LEASE_ROLE_LABEL, protectionSettings, type InstallNames } from './names.ts';
export {
  aggregationLabel,
  CLIENT_AUTHORITY,
  POLICY_GROUPS,
  permissionsOf,
  type Controller,
  type PolicyRule,
} from './permissions.ts';
export { rbacObjects } from './rbac-objects.ts';
export { parseEndpoint, type Endpoint, type EndpointName } from './endpoints.ts';
export { NATS_USERS, natsPermissions, type NatsUser, type SubjectPermissions } from './nats-users.ts';
export { webhookOwner, webhookOwnerRef } from './webhook-owner.ts';
export { installJobs, type InstallJob } from './job-rbac.ts';
export {
  SWITCH_ANNOTATION,
  webhookConfigurationRef,
  webhookConfigurationRefs,
  type ConfigurationRole,
} from './webhook-configurations.ts';
export { KYVERNO_LEASES, type KyvernoController } from './kyverno-leases.ts';
export { ADVISED_RESOURCES, advisoryRbac, advisoryRegistration, advisoryRegistrationRef } from './advisory.ts';
