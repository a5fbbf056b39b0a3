export { backoffMs, MAX_RETRIES, nextFailure, PARKED_RETRY_MS, RunError } from './backoff.ts';
export { isConfirmed } from './confirmation.ts';
export type { Delivery } from './delivery.ts';
export { failureKey, type FailingRequest, type FailureEntry, type Position } from './failure-entry.ts';
export { InstallKey } from './install-key.ts';
export { coversEdit, mergeRequests } from './merge.ts';
export {
  FORMAT,
  LANES,
  MalformedRequestError,
  NewerFormatError,
  objectRefSchema,
  parseRequest,
  policyRefSchema,
  type Envelope,
  type Failure,
  type Lane,
  type UpdateRequest,
} from './request.ts';
export { RequestStore, storeSettings } from './request-store.ts';
export { versionOfRead, type Read, type RecordedOutput, type Result, type RuleResult } from './result.ts';
export {
  policyToken,
  REQUEST_SUBJECTS,
  requestKey,
  shardOf,
  splitSubject,
  subjectFilter,
  subjectOf,
  TICK_SUBJECT,
  TRANSITIONS_PREFIX,
} from './subjects.ts';
export { transitionSchema, type Transition } from './transition.ts';
