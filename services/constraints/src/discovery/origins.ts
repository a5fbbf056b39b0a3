import { hasPodSecurity, type Reading } from '@reeve/adapters';
import type { KubeObject } from '@reeve/api';
import type { ConstraintIndex } from '@reeve/constraints';
import { memberAt } from '@reeve/json';
import { Mirror, type WatchSink } from '@reeve/kube';
import type { Watcher } from '@reeve/machines';
import { policyObjectRef, type PolicyCache, type StoredPolicy } from '@reeve/policies';
import { Listeners } from '@reeve/runtime';

type Until = Parameters<Watcher>[2];

const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };
const BINDING = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingAdmissionPolicyBinding' };

/** Enough to find the policy in the cache. Its version changes with what was compiled, and not with its status. */
function standInFor({ ref, uid, generation, compiled }: StoredPolicy): KubeObject {
  const { apiVersion, kind, namespace, name } = policyObjectRef(ref);
  const resourceVersion = `${uid}/${generation}/${compiled?.rules.length}`;
  return { apiVersion, kind, metadata: { namespace, name, uid, resourceVersion } };
}

function replay(objects: Iterable<KubeObject>, sink: WatchSink): void {
  sink.beginList();
  for (const object of objects) sink.put(object);
  sink.endList();
}

const policyNameOf = (binding: KubeObject | undefined): unknown => memberAt(binding?.spec, 'policyName');

/** Where each kind's objects come from. Namespaces and Kyverno's policies are watched anyway, and are not watched twice. */
export class Origins {
  /** Told the name of a ValidatingAdmissionPolicy whose bindings have changed. */
  readonly rebound = new Listeners<[policy: string]>();
  readonly #watch: Watcher;
  readonly #policies: PolicyCache;
  /** Only those that have a Pod Security label are kept whole. */
  readonly #namespaces: Mirror<KubeObject | null>;
  readonly #namespaceListeners = new Listeners<[current?: KubeObject | null, previous?: KubeObject | null]>();
  readonly #bindings: Mirror<KubeObject>;

  constructor(
    { watch, policies, index }: { watch: Watcher; policies: PolicyCache; index: ConstraintIndex },
    signal: AbortSignal,
    onListed: () => void,
  ) {
    this.#watch = watch;
    this.#policies = policies;
    this.#namespaces = new Mirror({
      project({ metadata: { name = '', uid, resourceVersion, labels = {}, deletionTimestamp } }) {
        index.setNamespace(name, deletionTimestamp ? undefined : labels);
        return hasPodSecurity(labels) ? { ...NAMESPACE, metadata: { name, uid, resourceVersion, labels } } : null;
      },
      onChange: (key, current, previous) => {
        if (current === undefined) index.setNamespace(key.slice(1), undefined);
        this.#namespaceListeners.tell(current, previous);
      },
      onListed,
    });
    this.#bindings = new Mirror({
      project: ({ apiVersion, kind, metadata: { name }, spec }) => ({ apiVersion, kind, metadata: { name }, spec }),
      onChange: (_, current, previous) => {
        for (const name of new Set([current, previous].map(policyNameOf)))
          if (typeof name === 'string') this.rebound.tell(name);
      },
      onListed,
    });
    watch({ ...NAMESPACE, metadataOnly: true }, this.#namespaces, { signal });
    watch(BINDING, this.#bindings, { signal });
  }

  get synced(): boolean {
    return this.#namespaces.synced && this.#bindings.synced;
  }

  bindingsOf(policy: string): KubeObject[] {
    return [...this.#bindings.entries.values()].filter((binding) => policyNameOf(binding) === policy);
  }

  /** Call it once this and the policy cache are synced. */
  follow({ resource: { apiVersion, kind }, adapter }: Reading, sink: WatchSink, until: Until): void {
    const forward = (current?: KubeObject | null, previous?: KubeObject | null): void => {
      if (current) sink.put(current);
      else if (previous) sink.remove(previous);
    };
    if (adapter.name === 'podsecurity') {
      replay(
        [...this.#namespaces.entries.values()].filter((each) => each !== null),
        sink,
      );
      this.#namespaceListeners.add(forward, until.signal);
    } else if (adapter.name === 'kyverno') {
      const ifOfKind = (policy?: StoredPolicy): KubeObject | undefined =>
        policy?.ref.kind === kind ? standInFor(policy) : undefined;
      replay(
        this.#policies.all().flatMap((policy) => ifOfKind(policy) ?? []),
        sink,
      );
      this.#policies.subscribe((current, previous) => forward(ifOfKind(current), ifOfKind(previous)), until.signal);
    } else this.#watch({ apiVersion, kind }, sink, until);
  }
}
