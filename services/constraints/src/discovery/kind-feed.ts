import { recordsOf, type Reading, type Surroundings } from '@reeve/adapters';
import { refOf, type KubeObject, type ObjectRef } from '@reeve/api';
import type { ConstraintIndex } from '@reeve/constraints';
import { mirrorKey, type WatchSink } from '@reeve/kube';

export interface FeedOptions {
  index: ConstraintIndex;
  surroundings: Surroundings;
  onParseError(source: ObjectRef, reading: Reading, error: unknown): void;
  onListed(): void;
}

interface Entry {
  source: ObjectRef;
  resourceVersion: string | undefined;
  /** Kept only for an adapter that must read it again when something else changes. */
  object: KubeObject | undefined;
}

/** Keeps one kind's records in the index. */
export class KindFeed implements WatchSink {
  reading: Reading;
  /** Whether a list has been completed since the reading began. */
  synced = false;
  /** The objects that cannot be read, by namespace and name. */
  readonly unreadable = new Set<string>();
  readonly #options: FeedOptions;
  readonly #entries = new Map<string, Entry>();
  readonly #waiting = new Map<string, { object: KubeObject; timer: NodeJS.Timeout }>();
  #unlisted = new Set<string>();

  constructor(reading: Reading, options: FeedOptions) {
    this.reading = reading;
    this.#options = options;
  }

  put(object: KubeObject): void {
    const key = mirrorKey(object.metadata);
    const { resourceVersion } = object.metadata;
    this.#unlisted.delete(key);
    if (this.synced && resourceVersion && this.#entries.get(key)?.resourceVersion === resourceVersion) return;
    const debounceMs = (this.reading.profile?.debounceSeconds ?? 0) * 1000;
    if (!this.synced || debounceMs === 0 || !this.#entries.has(key)) return this.#read(key, object, !this.synced);
    const timer = this.#waiting.get(key)?.timer ?? setTimeout(() => this.#readWaiting(key), debounceMs).unref();
    this.#waiting.set(key, { object, timer });
  }

  remove(object: KubeObject): void {
    this.#forget(mirrorKey(object.metadata), false);
  }

  beginList(): void {
    this.#unlisted = new Set(this.#entries.keys());
  }

  endList(): void {
    for (const key of this.#unlisted) this.#forget(key, !this.synced);
    this.#unlisted.clear();
    this.synced = true;
    this.#options.onListed();
  }

  reached(): void {
    // Nothing waits for a version of these.
  }

  /** The records stay until the next list replaces them, so that queries see no gap. */
  readAnew(reading: Reading): void {
    this.reading = reading;
    this.synced = false;
    for (const key of this.#waiting.keys()) this.#stopWaiting(key);
  }

  /** For when the surroundings have changed. With a name, they changed because somebody meant to change that object's effect. */
  reread(name?: string): void {
    for (const [key, { source, object }] of this.#entries) {
      if (object && (name === undefined || name === source.name))
        this.#read(key, object, name === undefined || !this.synced);
    }
  }

  clear(): void {
    for (const key of [...this.#entries.keys()]) this.#forget(key, true);
  }

  #read(key: string, object: KubeObject, listed: boolean): void {
    const { index, surroundings } = this.#options;
    const source = refOf(object);
    const { resourceVersion } = object.metadata;
    const isKnownBad = this.unreadable.delete(key) && this.#entries.get(key)?.resourceVersion === resourceVersion;
    const kept = this.reading.adapter.isContextual && {
      ...object,
      metadata: { ...object.metadata, managedFields: undefined },
      status: undefined,
    };
    this.#entries.set(key, { source, resourceVersion, object: kept });
    let records: ReturnType<typeof recordsOf> = [];
    try {
      records = recordsOf(object, this.reading, surroundings);
    } catch (error) {
      this.unreadable.add(key);
      if (!isKnownBad) this.#options.onParseError(source, this.reading, error);
    }
    index.replace(source, records, listed);
  }

  #readWaiting(key: string): void {
    const waiting = this.#waiting.get(key);
    this.#waiting.delete(key);
    if (waiting) this.#read(key, waiting.object, false);
  }

  #stopWaiting(key: string): void {
    clearTimeout(this.#waiting.get(key)?.timer);
    this.#waiting.delete(key);
  }

  #forget(key: string, listed: boolean): void {
    const entry = this.#entries.get(key);
    this.#stopWaiting(key);
    this.#entries.delete(key);
    this.unreadable.delete(key);
    if (entry) this.#options.index.replace(entry.source, [], listed);
  }
}
