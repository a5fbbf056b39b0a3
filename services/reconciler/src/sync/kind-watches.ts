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
  hasFailed: boolean;
  /** When it was last refused, on the monotonic clock. */
  forbiddenAt: number;
}

/** A watch that is still forbidden is refused again within this time, even if its list succeeds. */
const FORBIDDEN_MEMORY_MS = 8_000;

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
    return [...this.#watches.values()].every(({ mirror, hasFailed }) => mirror.synced || hasFailed);
  }

  forbiddenKinds(): string[] {
    const since = performance.now() - FORBIDDEN_MEMORY_MS;
    return [...this.#watches].filter(([, { forbiddenAt }]) => forbiddenAt > since).map(([kind]) => kind);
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
      onListed: () => options.onListed(),
    });
    const watch: KindWatch<T> = { mirror, stop: new AbortController(), hasFailed: false, forbiddenAt: -Infinity };
    this.#watches.set(kindKey(kind), watch);
    const onError = (error: unknown): void => {
      watch.hasFailed = true;
      if (hasStatus(error, 403)) watch.forbiddenAt = performance.now();
    };
    if (!this.#closed) options.watch({ ...kind, ...options.query }, mirror, { signal: watch.stop.signal, onError });
    return watch;
  }
}
