import { refOf } from '@reeve/api';
import type { InstallNames } from '@reeve/install';
import { isJsonObject } from '@reeve/json';
import { Mirror, type Query } from '@reeve/kube';
import { Listeners, Wakeup } from '@reeve/runtime';
import { parseConfiguration, type Configuration } from './configuration.ts';
import { defaultConfigMap } from './defaults.ts';

/** The install's ConfigMap as it is now, fed by a service's watch. */
export class LiveConfiguration {
  /** Replaced whole at each change. Read it anew for each piece of work. */
  current: Configuration;
  readonly query: Query;
  readonly sink: Mirror<Configuration>;
  readonly #listed = new Wakeup();
  readonly #listeners = new Listeners<[Configuration]>();

  constructor(names: InstallNames) {
    const configMap = defaultConfigMap(names);
    const defaults = (this.current = parseConfiguration(configMap.data));
    this.query = refOf(configMap);
    this.sink = new Mirror({
      project: ({ data }) => parseConfiguration(isJsonObject(data) ? data : {}, this.current),
      onChange: (_, stored) => {
        this.current = stored ?? defaults;
        this.#listeners.tell(this.current);
      },
      onListed: () => this.#listed.notify(),
    });
  }

  loaded(signal: AbortSignal): Promise<void> {
    return this.#listed.until(() => this.sink.synced, signal);
  }

  /** Calls `listener` after each change, until the signal aborts. */
  subscribe(listener: (current: Configuration) => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }
}
