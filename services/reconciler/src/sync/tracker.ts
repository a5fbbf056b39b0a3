import { kindKey, type KindRef, type ObjectRef } from '@reeve/api';
import { ANY_OUTPUT } from '@reeve/background';
import type { Watcher } from '@reeve/machines';
import { policyToken, type RequestStore } from '@reeve/requests';
import { Wakeup } from '@reeve/runtime';
import type { ClusterView } from './drift.ts';
import { KindWatches } from './kind-watches.ts';
import { PairIndex, type Pair } from './pair-index.ts';
import { viewOutput, viewRead, viewTrigger, type OutputView, type ReadView } from './views.ts';

function refAt(kind: KindRef, mirrorKey: string): ObjectRef {
  const slash = mirrorKey.indexOf('/');
  return { ...kind, namespace: mirrorKey.slice(0, slash) || undefined, name: mirrorKey.slice(slash + 1) };
}

/** The kinds that a pair's result names, for each sort of watch. */
function kindsOf({ result, outputs }: Pair): Record<'triggers' | 'outputs' | 'reads', KindRef[]> {
  const rules = result?.rules ?? [];
  const owed = outputs.filter(({ claims }) => claims.some(({ fate }) => fate === 'delete')).map(({ ref }) => ref);
  return {
    triggers: result ? [result.trigger] : [],
    outputs: [...rules.flatMap((rule) => rule.outputs), ...owed],
    reads: rules.flatMap((rule) => rule.reads),
  };
}

export interface TrackerOptions {
  store: RequestStore;
  watch: Watcher;
  maxReads: number;
  /** Hears of the pairs that may have become out of date. */
  suspect: (pairs: Iterable<Pair>) => void;
  /** Called when results have gone without being deleted, as they do with NATS's storage. */
  onLoss: () => void;
}

/** Follows the recorded results, and watches the outputs, triggers and reads that they name. */
export class Tracker {
  readonly index: PairIndex;
  readonly cluster: ClusterView;
  /** Notified when the results have been listed. */
  readonly changed = new Wakeup();
  /** False while the results are being listed, when a missing one means nothing. */
  synced = false;
  readonly #watches: { outputs: KindWatches<OutputView>; triggers: KindWatches<string>; reads: KindWatches<ReadView> };
  readonly #changedKinds = new Set<KindRef>();
  readonly #changeCounts = new Map<string, number>();

  constructor(options: TrackerOptions, signal: AbortSignal) {
    const { watch, suspect } = options;
    const index = (this.index = new PairIndex(options.maxReads));
    const common = { watch, query: { metadataOnly: true }, onListed: () => suspect(index.all()) };
    const outputs = new KindWatches<OutputView>({
      ...common,
      query: { selector: ANY_OUTPUT },
      project: viewOutput,
      onChange: (_kind, _key, current, previous) => suspect(index.replaceOutput(current, previous)),
    });
    const triggers = new KindWatches<string>({
      ...common,
      project: viewTrigger,
      onChange: (kind, key, _uid, previous) => previous && suspect(index.ofTrigger(refAt(kind, key))),
    });
    const reads = new KindWatches<ReadView>({
      ...common,
      project: viewRead,
      onChange: (kind, key) => {
        this.#changedKinds.add(kind);
        suspect(index.readersOf(refAt(kind, key)));
      },
    });
    this.#watches = { outputs, triggers, reads };
    this.cluster = {
      outputs: (kind) => outputs.mirror(kind),
      triggers: (kind) => triggers.mirror(kind),
      reads: (kind) => reads.mirror(kind),
      changesTo: (kind) => this.#changeCounts.get(kindKey(kind)) ?? 0,
    };
    signal.addEventListener('abort', () => [outputs, triggers, reads].forEach((watches) => watches.close()));
    this.#followResults(options, signal);
  }

  #followResults({ store, suspect, onLoss }: TrackerOptions, signal: AbortSignal): void {
    const { index } = this;
    let unlisted = new Set<string>();
    void store.results.follow(
      {
        onListing: () => {
          this.synced = false;
          unlisted = new Set([...index.all()].flatMap(({ key, result }) => (result ? key : [])));
        },
        onEntry: (key, result) => {
          unlisted.delete(key);
          const pair = index.setResult(key, result);
          if (pair) suspect([pair]);
        },
        onListed: () => {
          for (const key of unlisted) index.setResult(key, undefined);
          if (unlisted.size > 0) onLoss();
          unlisted.clear();
          this.synced = true;
          this.changed.notify();
          suspect(index.all());
        },
      },
      signal,
    );
  }

  /** Whether every watch on outputs has seen them all, or cannot. */
  get outputsSettled(): boolean {
    return this.#watches.outputs.settled;
  }

  forbiddenKinds(): Set<string> {
    return new Set(Object.values(this.#watches).flatMap((watches) => watches.forbiddenKinds()));
  }

  /** The policies that depend on kinds that Reeve may not watch, each with those kinds. */
  blindPolicies(): Map<string, Set<string>> {
    const forbidden = this.forbiddenKinds();
    const blind = new Map<string, Set<string>>();
    for (const pair of forbidden.size === 0 ? [] : this.index.all()) {
      const policy = policyToken(pair.policy);
      for (const kind of Object.values(kindsOf(pair)).flat().map(kindKey))
        if (forbidden.has(kind)) blind.set(policy, (blind.get(policy) ?? new Set<string>()).add(kind));
    }
    return blind;
  }

  /** The pairs whose reads are known by kind alone, where something of that kind has changed since the last call. */
  pollCoarseReaders(): Pair[] {
    const kinds = [...this.#changedKinds];
    this.#changedKinds.clear();
    for (const kind of kinds) this.#changeCounts.set(kindKey(kind), this.cluster.changesTo(kind) + 1);
    return kinds.flatMap((kind) => [...this.index.coarseReadersOf(kind)]);
  }

  /** Stops the watches that no result needs, but for those on the kinds that policies generate. */
  dropUnusedWatches(outputKinds: readonly KindRef[]): void {
    const needed = {
      triggers: new Set<string>(),
      outputs: new Set(outputKinds.map(kindKey)),
      reads: new Set<string>(),
    };
    const sorts = ['triggers', 'outputs', 'reads'] as const;
    for (const pair of this.index.all()) {
      const kinds = kindsOf(pair);
      for (const sort of sorts) for (const kind of kinds[sort]) needed[sort].add(kindKey(kind));
    }
    for (const sort of sorts) this.#watches[sort].retain(needed[sort]);
  }
}
