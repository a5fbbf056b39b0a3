import { kindKey, type KindRef, type KubeObject } from '@reeve/api';
import { hasStatus, Mirror, type Query } from '@reeve/kube';
import type { Watcher } from '@reeve/machines';

export interface KindWatchOptions<T> {
  watch: Watcher;
  /** What is added to the query of each kind. */
  query: Pick<Query, 'selector' | 'metadataOnly'>;
  project(object: KubeObject, previous: T | undefined): T;
  onChange(kind: KindRef, key: string, current: T | undefined, previous: T | undefined): void;
  onListed(): void;
}

interface KindWatch<T> {
  mirror: Mirror<T>;
  stop: AbortController;
  /** Why the last attempt failed, until a list succeeds. */
  trouble?: 'forbidden' | 'failing';
}

/** One cluster-wide watch for each kind that is asked about. */
export class KindWatches<T> {
  readonly #options: KindWatchOptions<T>;
  readonly #watches = new Map<string, KindWatch<T>>();
  #closed = false;

  constructor(options: KindWatchOptions<T>) {
    this.#options = options;
  }

  /** Starts to watch the kind, if nothing does yet. `undefined` until the watch has seen everything once. */
  mirror(kind: KindRef): Mirror<T> | undefined {
    const { mirror } =
      this.#watches.get(kindKey(kind)) ?? this.#start({ apiVersion: kind.apiVersion, kind: kind.kind });
    return mirror.synced ? mirror : undefined;
  }

  /** Whether every watch has either seen everything or failed. */
  get settled(): boolean {
    return [...this.#watches.values()].every(({ mirror, trouble }) => mirror.synced || trouble);
  }

  forbiddenKinds(): string[] {
    return [...this.#watches].filter(([, { trouble }]) => trouble === 'forbidden').map(([kind]) => kind);
  }

  /** Stops the watches on other kinds than these, as if their objects had gone. */
  retain(kinds: ReadonlySet<string>): void {
    for (const [kind, { mirror, stop }] of this.#watches) {
      if (kinds.has(kind)) continue;
      stop.abort();
      this.#watches.delete(kind);
      mirror.clear();
    }
  }

  close(): void {
    this.#closed = true;
    for (const { stop } of this.#watches.values()) stop.abort();
  }

  #start(kind: KindRef): KindWatch<T> {
    const options = this.#options;
    const mirror = new Mirror<T>({
      project: (object, previous) => options.project(object, previous),
      onChange: (key, current, previous) => options.onChange(kind, key, current, previous),
      onListed: () => {
        watch.trouble = undefined;
        options.onListed();
      },
    });
    const watch: KindWatch<T> = { mirror, stop: new AbortController() };
    this.#watches.set(kindKey(kind), watch);
    const onError = (error: unknown): void => void (watch.trouble = hasStatus(error, 403) ? 'forbidden' : 'failing');
    if (!this.#closed) options.watch({ ...kind, ...options.query }, mirror, { signal: watch.stop.signal, onError });
    return watch;
  }
}
