export { checkPolicyScopes } from './checks/scopes.ts';
export { checkPolicyUpdate } from './checks/update.ts';
export { compilePolicy } from './classic/compile-policy.ts';
export { after } from './evaluation/eventually.ts';
export type * from './lookups.ts';
export { parseKindSelector, selectsKind } from './match/kind-selector.ts';
export type * from './rule.ts';
