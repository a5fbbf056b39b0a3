export { checkPolicyScopes } from './checks/scopes.ts';
export { checkPolicyUpdate } from './checks/update.ts';
export { compilePolicy } from './classic/compile-policy.ts';
export { after } from './evaluation/eventually.ts';
export type { ApiCall, Eventually, KindSelector, ListQuery, Lookups } from './lookups.ts';
export { parseKindSelector, selectsKind } from './match/kind-selector.ts';
export type {
  Compilation,
  CompiledPolicy,
  DesiredObject,
  FieldPath,
  GenerateAction,
  Generated,
  Matcher,
  MutateExistingAction,
  Mutated,
  MutatedTarget,
  Operation,
  Outcome,
  PolicyProblem,
  PolicyRef,
  RequestFields,
  Rule,
  RuleInput,
  RuleReads,
} from './rule.ts';
