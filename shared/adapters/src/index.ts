export { recordsOf, type Adapter, type Reading, type Surroundings } from './adapter.ts';
export { ADAPTERS, definitionName, planReadings, type Clues } from './plan.ts';
export { hasPodSecurity } from './pod-security.ts';
