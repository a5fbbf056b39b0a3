export { describeProblems, isClassic } from '@reeve/engine';
export { isNewVersion, PolicyCache, type PolicyFeed } from './policy-cache.ts';
export type { Stage } from './rule-index.ts';
export { exceptionScope, exceptionSettings, type ExceptionSettings } from './stored-exception.ts';
export { reviseLedger, RuleLedger } from './rule-ledger.ts';
export {
  backgroundRules,
  coversExisting,
  exceptsTargets,
  isBackgroundRule,
  isDeleting,
  isGenerateRule,
  isSynchronised,
  isTicked,
  needsStartTime,
  readsRequest,
  runsWithoutRequest,
  stillTracks,
  tracksOutputs,
  type BackgroundRule,
} from './rule-traits.ts';
export {
  conditionsOf,
  definitionRef,
  DELETING_KINDS,
  EXCEPTION_KINDS,
  isReady,
  POLICY_KINDS,
  policyObjectRef,
  readinessOf,
  toStoredPolicy,
  type StoredPolicy,
} from './stored-policy.ts';
export { accessesFor, needsOf, type Need, type NeededAccess } from './policy-needs.ts';
export { stagesOf } from './rule-index.ts';
export { holdOn, pauseHolds, type Hold } from './holds/hold.ts';
export { LiveHolds } from './holds/live-holds.ts';
export { formatPauses, isSamePolicy, parsePauses, pausesRef, type Pause } from './holds/pauses.ts';
export { readKyvernoHolds } from './holds/read-holds.ts';
export { policyLabelsOf, PolicyMeters, ruleTypeOf, type RuleMeter } from './policy-meters.ts';
export { replaceStatus, timestamp, withFindings, type Finding } from './status-conditions.ts';
