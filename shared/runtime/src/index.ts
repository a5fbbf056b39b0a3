export type { Logger } from 'pino';
export { boundedSeries } from './bounded-series.ts';
export { Lifetime } from './lifetime.ts';
export { Listeners } from './listeners.ts';
export { Metrics } from './metrics.ts';
export { packagedFolder } from './packaged-folder.ts';
export { listen } from './probe-server.ts';
export {
  prerequisite,
  runServices,
  runtimeSettings,
  type ProcessSettings,
  type Runtime,
  type Service,
} from './service.ts';
export {
  duration,
  flagOf,
  integer,
  listOf,
  matching,
  oneOf,
  readSettings,
  SettingError,
  text,
  toggle,
  variableOf,
  type Setting,
  type SettingSpecs,
  type SettingsOf,
} from './settings.ts';
export { keepTrying, messageOf, pause, repeat, Wakeup } from './waiting.ts';
export { Slots } from './slots.ts';
export type { BoundMetric, Series } from './bound-metric.ts';
