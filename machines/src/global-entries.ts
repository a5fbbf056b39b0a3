import type { KubeObject } from '@reeve/api';
import { hasStatus, Mirror } from '@reeve/kube';
import {
  compileEntry,
  EntryData,
  GLOBAL_ENTRY,
  makeCall,
  queryFor,
  withoutManagedFields,
  type EntryPlan,
  type EntrySources,
  type WatchedResource,
} from '@reeve/lookups';
import { describeProblems } from '@reeve/policies';
import { messageOf, Wakeup } from '@reeve/runtime';
import { startGlobalEntry } from './global-entry.ts';
import { feedWhileDefined } from './policy-watch.ts';
import type { Watcher } from './watcher.ts';

export interface KeptEntry {
  /** As it was last seen, with its status. */
  object: KubeObject;
  readonly data: EntryData;
  /** When its call last succeeded, in milliseconds since the epoch. */
  refreshedAt?: number;
  readonly stopping: AbortController;
}

/** Keeps the data of every GlobalContextEntry in this process, until the signal aborts. */
export class GlobalEntries {
  /** Notified when an entry comes, goes, is refreshed, or begins or ceases to fail. */
  readonly changed = new Wakeup();
  readonly #sources: EntrySources;
  readonly #watch: Watcher;
  readonly #mirror = new Mirror<KeptEntry>({
    project: (object, previous) => this.#keep(object, previous),
    onChange: (_, _current, previous) => {
      previous?.stopping.abort();
      this.changed.notify();
    },
  });

  constructor(sources: EntrySources, watch: Watcher, signal: AbortSignal) {
    this.#sources = sources;
    this.#watch = watch;
    feedWhileDefined(
      [{ definition: 'globalcontextentries.kyverno.io', query: GLOBAL_ENTRY, sink: this.#mirror }],
      watch,
      signal,
    );
    signal.addEventListener('abort', () => this.#mirror.clear(), { once: true });
  }

  get(name: string): EntryData | undefined {
    return this.#mirror.get({ name })?.data;
  }

  all(): KeptEntry[] {
    return [...this.#mirror.entries.values()];
  }

  #keep(object: KubeObject, previous: KeptEntry | undefined): KeptEntry {
    const { uid, generation, name = '' } = object.metadata;
    if (previous && previous.object.metadata.uid === uid && previous.object.metadata.generation === generation) {
      previous.object = object;
      this.changed.notify();
      return previous;
    }
    const compilation = compileEntry(object);
    const data = new EntryData(name, compilation.ok ? compilation.plan.projections : undefined);
    const entry = { object, data, stopping: new AbortController() };
    if (compilation.ok) this.#start(entry, compilation.plan);
    else data.fail(describeProblems(compilation.problems));
    return entry;
  }

  #start(entry: KeptEntry, { source }: EntryPlan): void {
    const load = async (signal: AbortSignal): Promise<void> => {
      if ('resource' in source) return this.#follow(entry, source.resource);
      const answer = await makeCall(source.call, { ...this.#sources, kube: this.#sources.kube.within({ signal }) });
      entry.data.set(() => answer);
      entry.refreshedAt = Date.now();
      this.changed.notify();
    };
    const schedule =
      'call' in source ? { periodMs: source.call.periodMs, retryLimit: source.call.retryLimit } : { retryLimit: 1 };
    const actor = startGlobalEntry(schedule, { load, fail: (error) => this.#fail(entry, error) });
    entry.stopping.signal.addEventListener('abort', () => actor.stop(), { once: true });
  }

  async #follow(entry: KeptEntry, resource: WatchedResource): Promise<void> {
    const publish = (): void => entry.data.set(() => [...objects.entries.values()]);
    const objects: Mirror<KubeObject> = new Mirror({
      project: withoutManagedFields,
      onChange: () => void (objects.synced && publish()),
      onListed: () => {
        publish();
        this.changed.notify();
      },
    });
    this.#watch(await queryFor(resource, this.#sources.kube), objects, {
      signal: entry.stopping.signal,
      // After either refusal the watch lists again, which clears the failure. Any other break resumes with nothing lost.
      onError: (error) => void ((!objects.synced || hasStatus(error, 403, 404)) && this.#fail(entry, error)),
    });
  }

  #fail({ data }: KeptEntry, error: unknown): void {
    data.fail(messageOf(error));
    this.changed.notify();
  }
}
