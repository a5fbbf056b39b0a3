export {
  describeObject,
  isManaged,
  joinApiVersion,
  kindKey,
  objectKey,
  refOf,
  splitApiVersion,
  type KindRef,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
} from './kube-object.ts';
export {
  compileSelector,
  formatSelector,
  isLabelKey,
  isLabelValue,
  labelSelectorSchema,
  selectorProblem,
  type LabelSelector,
} from './label-selector.ts';
export { podTemplatePath } from './pod-template.ts';
export { parseAdmissionRequest, type AdmissionRequest, type UserInfo } from './admission-request.ts';
export { cleanupPolicySchema, type CleanupPolicy } from './cleanup-policy-schema.ts';
export type { Condition, Conditions } from './condition-schema.ts';
export type { ContextEntry } from './context-schema.ts';
export { customResourceDefinitions } from './custom-resource-definitions.ts';
export type { CelAttestation, CelAttestor } from './cel/attestor-schema.ts';
export {
  imageVerificationSchema,
  type AttestationSpec,
  type AttestorSetSpec,
  type AttestorSpec,
  type ImageExtractors,
  type ImageVerification,
  type RegistryCredentials,
} from './image-verification-schema.ts';
export type { MatchSpec, ResourceFilter } from './match-schema.ts';
export { nearestName } from './nearest-name.ts';
export { resolveSchema, type KindSchema, type Schema } from './openapi-schema.ts';
export { parseFields, type FieldProblem, type Parsed } from './parse-fields.ts';
export { policySchema, type ClassicPolicy, type PolicySpec, type PolicyStatus } from './policy-schema.ts';
export type {
  GeneratePattern,
  GenerateSpec,
  MutateForEach,
  MutateSpec,
  PatchSpec,
  RuleSpec,
  TargetSpec,
} from './rule-schema.ts';
export {
  updateRequestSpecSchema,
  updateRequestStatusSchema,
  type UpdateRequestSpec,
  type UpdateRequestStatus,
} from './update-request-schema.ts';
export type { PodSecurityExclusion, PodSecuritySpec } from './pod-security-schema.ts';
export type {
  AssertionSpec,
  ClassicCelSpec,
  FailureActionOverride,
  ValidateForEach,
  ValidateSpec,
} from './validate-schema.ts';
export type {
  AuditAnnotation,
  CelMutation,
  CelValidation,
  MatchResources,
  NamedExpression,
  ParamKind,
  ParamRef,
  ResourceMeta,
  ResourceRule,
  ValidationAction,
} from './cel/admission-schema.ts';
export { matchResourcesSchema } from './cel/admission-schema.ts';
export {
  mutatingAdmissionPolicySchema,
  policyBindingSchema,
  validatingAdmissionPolicySchema,
  type MutatingAdmissionPolicy,
  type PolicyBinding,
  type ValidatingAdmissionPolicy,
} from './cel/native-schemas.ts';
export {
  celExceptionSchema,
  deletingPolicySchema,
  generatingPolicySchema,
  imageValidatingPolicySchema,
  mutatingPolicySchema,
  validatingPolicySchema,
  type CelException,
  type DeletingPolicy,
  type GeneratingPolicy,
  type ImageValidatingPolicy,
  type MutatingPolicy,
  type ValidatingPolicy,
} from './cel/policy-schemas.ts';
export { celPolicyStatusSchema, type AutogenTarget, type CelPolicyStatus } from './cel/status-schema.ts';
export {
  globalContextEntrySchema,
  type GlobalContextEntry,
  type GlobalContextStatus,
} from './global-context-schema.ts';
export { findKind, KINDS, type KindFamily, type KnownKind } from './kinds.ts';
export { exceptionSchema, type ExceptionSpec } from './exception-schema.ts';
export { globalContextStatusSchema } from './global-context-schema.ts';
export {
  CLUSTER_POLICY_REPORT,
  POLICY_REPORT,
  REPORT_GROUP,
  reportResultSchema,
  RESULT_STATUSES,
  SEVERITIES,
} from './policy-report-schema.ts';
export { controllerOf, isPossibleRef, type OwnerRef } from './owner-reference.ts';
export {
  CONSTRAINT_PROFILE,
  CONSTRAINT_SEVERITIES,
  constraintProfileSpecSchema,
  DETAIL_LEVELS,
  NOTIFICATION_POLICY,
  notificationPolicySpecSchema,
  REEVE_GROUP,
  type ConstraintProfileSpec,
  type NotificationPolicySpec,
  type NotificationScope,
} from './constraint-schemas.ts';
export { CONSTRAINT_REPORT, CONSTRAINT_REPORT_NAME, type ConstraintReportStatus } from './constraint-report-schema.ts';
