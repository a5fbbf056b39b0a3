export { parseConfiguration, type Configuration } from './configuration.ts';
export { defaultConfigMap, defaultResourceFilters } from './defaults.ts';
export type { Requester } from './excluded-users.ts';
export { LiveConfiguration } from './live-configuration.ts';
export type { Filtered } from './resource-filters.ts';
