import { selectsKind, type CompiledPolicy, type Rule, type RuleInput } from '@reeve/engine';
import { Mirror, type Query, type WatchSink } from '@reeve/kube';
import { Wakeup } from '@reeve/runtime';
import { POLICY_KINDS, toStoredPolicy, type StoredPolicy } from './stored-policy.ts';

export type PolicyListener = (current: StoredPolicy | undefined, previous: StoredPolicy | undefined) => void;

/** A policy, and those of its rules that name a kind. */
export interface Candidate {
  policy: CompiledPolicy;
  rules: Rule[];
}

/** Kinds come from requests, so the index of them must not grow without end. */
const MAX_INDEXED_KINDS = 5_000;

/** Every policy, compiled once for each version. A service feeds it by watching each of `sources`. */
export class PolicyCache {
  /** Notified after each change, and when the cache becomes synced. */
  readonly changed = new Wakeup();
  readonly sources: { query: Query; sink: WatchSink & { synced: boolean } }[];
  readonly #policies = new Map<string, StoredPolicy>();
  readonly #listeners = new Set<PolicyListener>();
  readonly #byKind = new Map<string, Map<string, Candidate[]>>();

  constructor() {
    this.sources = POLICY_KINDS.map(({ apiVersion, kind }) => ({
      query: { apiVersion, kind },
      sink: new Mirror<StoredPolicy>({
        project: toStoredPolicy,
        onChange: (_, current, previous) => this.#update(current, previous),
        onListed: () => this.changed.notify(),
      }),
    }));
  }

  get synced(): boolean {
    return this.sources.every(({ sink }) => sink.synced);
  }

  get(key: string): StoredPolicy | undefined {
    return this.#policies.get(key);
  }

  all(): StoredPolicy[] {
    return [...this.#policies.values()];
  }

  /** Also called when only the status changed. */
  subscribe(listener: PolicyListener, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener), { once: true });
  }

  /** The admission rules that could match a resource. The cost follows those, and not the number of policies. */
  candidates(resource: RuleInput['resource'], namespace: string): Candidate[] {
    const kind = `${resource.group}/${resource.version}/${resource.kind}/${resource.subresource}`;
    if (this.#byKind.size > MAX_INDEXED_KINDS) this.#byKind.clear();
    const byNamespace = this.#byKind.get(kind) ?? this.#index(resource);
    this.#byKind.set(kind, byNamespace);
    const everywhere = byNamespace.get('') ?? [];
    const here = namespace ? byNamespace.get(namespace) : undefined;
    return here ? [...everywhere, ...here] : everywhere;
  }

  #index(resource: RuleInput['resource']): Map<string, Candidate[]> {
    const byNamespace = new Map<string, Candidate[]>();
    for (const { compiled: policy, ref } of this.#policies.values()) {
      if (!policy?.admission) continue;
      const rules = policy.rules.filter(({ matcher }) => matcher.kinds.some((kind) => selectsKind(kind, resource)));
      const candidates = byNamespace.get(ref.namespace ?? '') ?? [];
      if (rules.length > 0) byNamespace.set(ref.namespace ?? '', [...candidates, { policy, rules }]);
    }
    return byNamespace;
  }

  #update(current: StoredPolicy | undefined, previous: StoredPolicy | undefined): void {
    if (current) this.#policies.set(current.key, current);
    else if (previous) this.#policies.delete(previous.key);
    if (current?.compiled !== previous?.compiled) this.#byKind.clear();
    for (const listener of this.#listeners) listener(current, previous);
    this.changed.notify();
  }
}

/** False when only the status or the metadata changed. */
export function isNewVersion(current: StoredPolicy | undefined, previous: StoredPolicy | undefined): boolean {
  return current?.uid !== previous?.uid || current?.generation !== previous?.generation;
}
