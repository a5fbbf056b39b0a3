export { backoffMs, MAX_RETRIES, nextFailure, PARKED_RETRY_MS, RunError } from './backoff.ts';
export { isConfirmed } from './confirmation.ts';
export type { Delivery } from './delivery.ts';
export { failureKey, type FailingRequest, type FailureEntry, type Position } from './failure-entry.ts';
export { InstallKey } from './install-key.ts';
export type { Backlog } from './inspection/backlog.ts';
export { RequestInspector, type RequestDetail, type StoredRequest, type StreamState } from './inspection/inspector.ts';
export {
  namespaceOfRequest,
  partiesOfKey,
  REQUEST_STATES,
  type RequestState,
  type RequestSummary,
  type TriggerName,
  worstFirst,
} from './inspection/summary.ts';
export { UnfinishedMoveError } from './layout.ts';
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
export { kindOfPrefix, POLICY_PREFIXES, PREFIXED_KINDS } from './policy-prefixes.ts';
export { RequestStore, storeSettings } from './request-store.ts';
export { reshard } from './reshard.ts';
export {
  ANY_VERSION,
  coarsen,
  versionOfRead,
  type Read,
  type RecordedOutput,
  type Result,
  type RuleResult,
} from './result.ts';
export {
  FAILURES_BUCKET,
  isRequestId,
  policyToken,
  REQUEST_SUBJECTS,
  requestId,
  requestKey,
  RESULTS_BUCKET,
  reshardedSubject,
  shardOf,
  shardOfId,
  splitSubject,
  STREAM,
  subjectFilter,
  subjectOf,
  TICK_SUBJECT,
  TRANSITIONS_PREFIX,
} from './subjects.ts';
export { parseTransition, transitionSchema, type Transition } from './transition.ts';
