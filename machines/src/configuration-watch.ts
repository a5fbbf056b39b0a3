import { LiveConfiguration } from '@reeve/configuration';
import type { InstallNames } from '@reeve/install';
import type { Runtime } from '@reeve/runtime';
import type { Watcher } from './watcher.ts';

/** Resolves with the install's ConfigMap once it has been read. The service is not ready before. */
export async function watchConfiguration(
  watch: Watcher,
  names: InstallNames,
  runtime: Runtime,
): Promise<LiveConfiguration> {
  const { log, metrics, lifetime } = runtime;
  const configuration = new LiveConfiguration(names);
  runtime.requireForReadiness('the ConfigMap', () => configuration.sink.synced);
  metrics.gauge('configuration_problems', 'Values in the ConfigMap that cannot be read', [], (gauge) =>
    gauge.set(configuration.current.problems.length),
  );
  configuration.subscribe(({ problems }) => {
    if (problems.length > 0) log.warn({ problems }, 'keys of the ConfigMap cannot be read, and keep their last values');
  }, lifetime.signal);
  watch(configuration.query, configuration.sink, lifetime);
  await configuration.loaded(lifetime.signal);
  return configuration;
}
