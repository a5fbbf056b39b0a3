export { isNewVersion, PolicyCache, type Candidate } from './policy-cache.ts';
export { reviseLedger, RuleLedger } from './rule-ledger.ts';
export {
  isGenerateRule,
  isSynchronised,
  isTicked,
  readsRequest,
  runsWithoutRequest,
  stillTracks,
  tracksOutputs,
} from './rule-traits.ts';
export {
  conditionsOf,
  definitionRef,
  describeProblems,
  isReady,
  POLICY_KINDS,
  policyObjectRef,
  toStoredPolicy,
  type StoredPolicy,
} from './stored-policy.ts';
