import { ExpiryQueue, TTL_SELECTOR, TTL_VERBS, type ExpiryObserver } from '@reeve/deletion';
import { PermittedKinds, Mirror, type ApiResource } from '@reeve/kube';
import { Lifetime, messageOf, repeat } from '@reeve/runtime';
import { guardedClient, isHeld, type Duty } from './duty.ts';

const DEFINITIONS = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadataOnly: true };

/** One watch of labelled objects for each kind that can be deleted, while TTL labels are not held. */
export class TtlWatches {
  readonly #duty: Duty;
  readonly #observerFor: (kind: ApiResource) => ExpiryObserver;
  readonly #running = new Map<string, { kind: ApiResource; lifetime: Lifetime }>();
  #deletable: ApiResource[] = [];

  constructor(duty: Duty, observerFor: (kind: ApiResource) => ExpiryObserver) {
    this.#duty = duty;
    this.#observerFor = observerFor;
  }

  get kinds(): ApiResource[] {
    return [...this.#running.values()].map(({ kind }) => kind);
  }

  /** Runs until the term ends. Never rejects. */
  async run(): Promise<void> {
    const { kube, names, watch, holds, settings, log, signal } = this.#duty;
    const deletable = new PermittedKinds(kube.within({ signal }), names.namespace, TTL_VERBS);
    const definitions = new Mirror({
      project: ({ metadata }) => metadata.resourceVersion,
      onChange: () => deletable.noticeDefinition(),
    });
    watch(DEFINITIONS, definitions, { signal });
    holds.subscribe(this.#align, signal);
    signal.addEventListener('abort', this.#align, { once: true });
    const survey = async (): Promise<void> => {
      this.#deletable = await deletable.current();
      this.#align();
    };
    const onError = (error: unknown): void =>
      log.warn({ problem: messageOf(error) }, 'could not learn which kinds can be deleted');
    await repeat(survey, settings.ttlReconciliationInterval, { signal, onError });
  }

  readonly #align = (): void => {
    const kinds = this.#duty.signal.aborted || isHeld(this.#duty) ? [] : this.#deletable;
    const wanted = new Map(kinds.map((kind) => [`${kind.apiVersion}/${kind.kind}`, kind]));
    for (const [key, { lifetime }] of this.#running) {
      if (wanted.has(key)) continue;
      this.#running.delete(key);
      void lifetime.end();
    }
    for (const [key, kind] of wanted)
      if (!this.#running.has(key)) this.#running.set(key, { kind, lifetime: this.#follow(kind) });
  };

  #follow(served: ApiResource): Lifetime {
    const { apiVersion, kind } = served;
    const lifetime = new Lifetime();
    const { signal } = lifetime;
    const queue = new ExpiryQueue(guardedClient(this.#duty, signal), this.#observerFor(served), signal);
    this.#duty.watch({ apiVersion, kind, selector: TTL_SELECTOR, metadataOnly: true }, queue.sink, { signal });
    return lifetime;
  }
}
