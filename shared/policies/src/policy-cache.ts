import type { Candidate, CompiledException } from '@reeve/engine';
import { Mirror, type Query, type WatchSink } from '@reeve/kube';
import { Listeners, Wakeup } from '@reeve/runtime';
import { RuleIndex, type Lookup, type Stage } from './rule-index.ts';
import { exceptionScope, toStoredException, type ExceptionSettings, type StoredException } from './stored-exception.ts';
import { EXCEPTION_KINDS, POLICY_KINDS, toStoredPolicy, type StoredPolicy } from './stored-policy.ts';

type Change<T> = [current: T | undefined, previous: T | undefined];
type Listener<T> = (...change: Change<T>) => void;

/** One kind to watch, for as long as the CRD named `definition` exists. */
export interface PolicyFeed {
  definition: string;
  query: Query;
  sink: WatchSink & { synced: boolean; resourceVersion: string };
}

/** Every policy and exception, compiled once for each version. A service feeds it by watching each of `sources`. */
export class PolicyCache {
  /** Notified after each change, and when the cache becomes synced. */
  readonly changed = new Wakeup();
  readonly sources: PolicyFeed[];
  readonly #policies = new Map<string, StoredPolicy>();
  readonly #index = new RuleIndex();
  readonly #policyListeners = new Listeners<Change<StoredPolicy>>();
  readonly #exceptions = new Map<string, CompiledException>();
  #sortedExceptions: readonly CompiledException[] | undefined;
  readonly #exceptionListeners = new Listeners<Change<StoredException>>();

  constructor(settings: Partial<ExceptionSettings> = {}, kinds = POLICY_KINDS) {
    const onListed = (): void => this.changed.notify();
    const scope = exceptionScope(settings);
    const policies = kinds.map(({ apiVersion, kind, definition }) => ({
      definition,
      query: { apiVersion, kind },
      sink: new Mirror<StoredPolicy>({
        project: toStoredPolicy,
        onChange: (_, current, previous) => this.#updatePolicy(current, previous),
        onListed,
      }),
    }));
    const exceptions = (scope ? EXCEPTION_KINDS : []).map(({ apiVersion, kind, definition }) => ({
      definition,
      query: { apiVersion, kind, ...scope },
      sink: new Mirror<StoredException>({
        project: toStoredException,
        onChange: (key, current, previous) => this.#updateException(`${definition} ${key}`, current, previous),
        onListed,
      }),
    }));
    this.sources = [...policies, ...exceptions];
  }

  get synced(): boolean {
    return this.sources.every(({ sink }) => sink.synced);
  }

  /** Those that are honoured, of both families, by namespace and name. */
  get exceptions(): readonly CompiledException[] {
    return (this.#sortedExceptions ??= [...this.#exceptions]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, exception]) => exception));
  }

  get(key: string): StoredPolicy | undefined {
    return this.#policies.get(key);
  }

  all(): StoredPolicy[] {
    return [...this.#policies.values()];
  }

  /** Also called when only the status changed. */
  subscribe(listener: Listener<StoredPolicy>, signal: AbortSignal): void {
    this.#policyListeners.add(listener, signal);
  }

  subscribeToExceptions(listener: Listener<StoredException>, signal: AbortSignal): void {
    this.#exceptionListeners.add(listener, signal);
  }

  /** The rules of one stage that may match, in the order in which they run: see `RuleIndex.candidates`. */
  candidates(stage: Stage, input: Lookup): readonly Candidate[] {
    return this.#index.candidates(stage, input);
  }

  #updatePolicy(current: StoredPolicy | undefined, previous: StoredPolicy | undefined): void {
    if (current) this.#policies.set(current.key, current);
    else if (previous) this.#policies.delete(previous.key);
    if (current?.compiled !== previous?.compiled) {
      if (previous?.compiled) this.#index.remove(previous.compiled);
      if (current?.compiled) this.#index.add(current.compiled);
    }
    this.#policyListeners.tell(current, previous);
    this.changed.notify();
  }

  #updateException(key: string, current: StoredException | undefined, previous: StoredException | undefined): void {
    if (current?.compiled) this.#exceptions.set(key, current.compiled);
    else this.#exceptions.delete(key);
    this.#sortedExceptions = undefined;
    this.#exceptionListeners.tell(current, previous);
    this.changed.notify();
  }
}

/** False when only the status or the metadata changed. */
export function isNewVersion(current: StoredPolicy | undefined, previous: StoredPolicy | undefined): boolean {
  return current?.uid !== previous?.uid || current?.generation !== previous?.generation;
}
