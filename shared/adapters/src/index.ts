export { recordsOf, type Adapter, type Reading, type Surroundings } from './adapter.ts';
export { ADAPTERS, definitionName, planReadings, POLICY_ANNOTATION, type Clues } from './plan.ts';
export { hasPodSecurity } from './pod-security.ts';
