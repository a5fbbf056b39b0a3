import type { KubeObject } from '@reeve/api';
import type { WatchSink } from './collection.ts';

export interface MirrorOptions<T> {
  /** What to keep of an object. Returning `previous` says that nothing of interest changed. */
  project(object: KubeObject, previous: T | undefined): T;
  onChange?(key: string, current: T | undefined, previous: T | undefined): void;
  /** After each complete list. */
  onListed?(): void;
}

export function mirrorKey({ namespace, name }: { namespace?: string; name?: string }): string {
  return `${namespace ?? ''}/${name}`;
}

/** The resourceVersions of one kind are decimal numbers that grow, with no leading zeros. */
export function isNewerVersion(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}

/** A watched collection, holding of each object only what its user needs. */
export class Mirror<T> implements WatchSink {
  /** False until the first list is complete: until then, absence from the mirror means nothing. */
  synced = false;
  resourceVersion = '';
  readonly entries = new Map<string, T>();
  readonly #options: MirrorOptions<T>;
  #unlisted = new Set<string>();

  constructor(options: MirrorOptions<T>) {
    this.#options = options;
  }

  get(ref: { namespace?: string; name: string }): T | undefined {
    return this.entries.get(mirrorKey(ref));
  }

  put(object: KubeObject): void {
    const key = mirrorKey(object.metadata);
    const previous = this.entries.get(key);
    const current = this.#options.project(object, previous);
    this.#unlisted.delete(key);
    if (current === previous) return;
    this.entries.set(key, current);
    this.#options.onChange?.(key, current, previous);
  }

  remove(object: KubeObject): void {
    this.#forget(mirrorKey(object.metadata));
  }

  beginList(): void {
    this.#unlisted = new Set(this.entries.keys());
  }

  endList(): void {
    for (const key of this.#unlisted) this.#forget(key);
    this.#unlisted.clear();
    this.synced = true;
    this.#options.onListed?.();
  }

  reached(resourceVersion: string): void {
    this.resourceVersion = resourceVersion;
  }

  clear(): void {
    for (const key of [...this.entries.keys()]) this.#forget(key);
  }

  #forget(key: string): void {
    const previous = this.entries.get(key);
    if (this.entries.delete(key)) this.#options.onChange?.(key, undefined, previous);
  }
}
